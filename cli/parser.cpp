#include <CLI/CLI.hpp>

#include "command.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/system.hpp"
#include "spellings.hpp"

namespace trtdyno::cli {
namespace {

void add_option(CLI::App& app, const OptionGroup& group, const Option& option,
                Invocation& invocation) {
  const std::string names =
      (option.letter != 0 ? fmt::format("-{},", option.letter) : "") + "--" + option.name;
  CLI::Option* added = nullptr;
  if (option.value_name.empty()) {
    added = app.add_flag_callback(
                   names, [&] { invocation.arguments.push_back({&option, ""}); }, option.help)
                ->disable_flag_override();
  } else {
    const auto keep = [&](const CLI::results_t& values) {
      for (const std::string& value : values) invocation.arguments.push_back({&option, value});
      return true;
    };
    const std::string_view value_name(option.value_name.data(),
                                      option.value_name.size() - (option.repeats() ? 3 : 0));
    added = app.add_option(names, keep, option.help)->type_name(std::string(value_name));
    if (option.repeats()) added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  added->group(group.title);
}

void add_command(CLI::App& app, const Command& command, Invocation& invocation) {
  CLI::App& sub = *app.add_subcommand(command.name, command.summary);
  sub.allow_extras()->footer(command.examples);
  sub.parse_complete_callback([&] { invocation.command = &command; });
  if (!command.operand.empty()) {
    std::string name = command.operand;
    std::erase_if(name, [](char c) { return c == '[' || c == ']' || c == '.'; });
    const auto keep = [&](const CLI::results_t& values) {
      invocation.operands = values;
      return true;
    };
    CLI::Option* const operand = sub.add_option(name, keep, command.operand_help);
    if (command.takes_several()) operand->expected(1, -1)->allow_extra_args();
  }
  for (const OptionGroup* group : command.groups) {
    for (const Option& option : group->options) add_option(sub, *group, option, invocation);
  }
}

void check_complete(const Invocation& invocation, const Names& extras) {
  const Command& command = *invocation.command;
  Names flags;
  for (const OptionGroup* group : command.groups) {
    for (const Option& option : group->options) flags.push_back("--" + option.name);
  }
  for (const std::string& word : extras) {
    if (!word.starts_with('-') || word == "--") continue;
    const std::string flag = word.substr(0, word.find('='));
    const std::string ours = our_spelling(flag);
    if (!ours.empty() && (!ours.starts_with("--") || holds(flags, split(ours, " ").front())))
      reject("{}: {} is another tool's flag; here that is `{}`", command.name, flag, ours);
    reject_unknown(command.name, "option", flag, flags);
  }
  for (const std::string& word : extras) {
    if (word != "--")
      reject("{}: unexpected {}; see `trtdyno {} --help`", command.name, quote(word), command.name);
  }
  const bool required =
      !command.operand.empty() && !command.operand.starts_with('[') && !command.takes_several();
  if (required && invocation.operands.empty()) {
    reject("{}: give {}; see `trtdyno {} --help`", command.name, command.operand, command.name);
  }
}

}  // namespace

Invocation parse_command_line(const std::vector<Command>& commands, const Names& words) {
  Invocation invocation{.words = words};
  CLI::App app("Builds and measures ONNX models and TensorRT engines.", "trtdyno");
  app.set_version_flag("--version", fmt::format("trtdyno {}", trtdyno_version()));
  app.require_subcommand(0, 1)->get_formatter()->enable_footer_formatting(false);
  for (const Command& command : commands) add_command(app, command, invocation);
  if (words.empty()) reject("give a command\n\n{}", app.help());
  if (!words.front().starts_with('-') && !holds(names_of(commands), words.front())) {
    reject_unknown("trtdyno", "command", words.front(), names_of(commands));
  }
  try {
    app.parse(Names(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return {};
  } catch (const CLI::ParseError& error) {
    reject("{}; see --help", error.what());
  }
  if (invocation.command == nullptr) reject("give a command; see --help");
  check_complete(invocation, app.remaining(true));
  return invocation;
}

}  // namespace trtdyno::cli
