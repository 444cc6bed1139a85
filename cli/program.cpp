#include "program.hpp"

#include <cstdio>

#include "command.hpp"
#include "command_files.hpp"
#include "core/fail.hpp"
#include "core/redact.hpp"
#include "failure.hpp"
#include "interrupt.hpp"
#include "model_line.hpp"
#include "prepare/prepare.hpp"
#include "result/document.hpp"
#include "trtexec/stand_in.hpp"

namespace trtdyno::cli {
namespace {

/// A program that asked for JSON gets some.
void publish_failure(const Call& call, const Failure& failure) {
  if (failure.result) {
    call.publish(to_text(*failure.result),
                 result::make_document(call.invocation.command->name, {*failure.result}));
    return;
  }
  if (call.settings.json.empty()) return;
  const std::string path = call.invocation.operands.empty() ? "" : call.operand();
  const std::string name = prepare::name_for(path);
  const Result result{
      .id = name,
      .name = name,
      .status = failure.status == kInterrupted ? Status::interrupted : Status::failed,
      .error = failure.message,
      .model = {path}};
  call.publish("", result::make_document(call.invocation.command->name, {result}));
}

/// Moves a lone model's own options to the command.
Invocation absorb_own_options(Invocation invocation) {
  if (!invocation.command->takes_one_model()) return invocation;
  const ModelLine line = split_operand(invocation.operands.front(), *invocation.command);
  invocation.operands = {line.path};
  invocation.arguments = override_with(invocation.arguments, line.own);
  return invocation;
}

/// Those of several models are read for each, since they may be lists.
std::vector<Argument> arguments_for_all(const Invocation& invocation) {
  std::vector<Argument> arguments = invocation.arguments;
  for (const OptionGroup* group : invocation.command->groups) {
    if (!group->per_model || !invocation.command->takes_several()) continue;
    for (const Option& option : group->options)
      std::erase_if(arguments,
                    [&](const Argument& argument) { return argument.option == &option; });
  }
  return arguments;
}

int execute(const Invocation& invocation) {
  Settings settings = apply_all(arguments_for_all(invocation));
  Console console(settings);
  settings.options.observer = console.observer();
  const CommandFiles files(invocation, settings);
  const Call call{invocation, settings, console, files};
  handle_signals();
  try {
    files.require_complete();
    if (!settings.log.empty()) console.open_log(settings.log);
    return invocation.command->run(call);
  } catch (...) {
    const Failure failure = current_failure(invocation.words);
    console.error(failure.message);
    publish_failure(call, failure);
    return failure.status;
  }
}

}  // namespace

const std::vector<Command>& all_commands() {
  // trtexec's flags have a grammar of their own, so run_program() passes them on unparsed.
  static const std::vector<Command> commands{
      bench_command(),      compare_command(),
      eval_command(),       check_command(),
      tune_command(),       explain_command(),
      export_command(),     report_command(),
      build_command(),      convert_command(),
      reduce_command(),     run_command(),
      inspect_command(),    power_command(),
      doctor_command(),     cache_command(),
      worker_command(),     {"trtexec", "Stand in for trtexec, with its flags and its output"},
      completions_command()};
  return commands;
}

Outcome run_for_caller(const Invocation& invocation, const Observer& observer) {
  Settings settings = apply_all(arguments_for_all(invocation));
  if (settings.takes_standard_output())
    reject("a call returns its result; give a file in place of -");
  settings.options.observer = observer;
  Console console(settings);
  const CommandFiles files(invocation, settings);
  files.require_complete();
  Outcome outcome;
  outcome.status = invocation.command->run({invocation, settings, console, files, &outcome});
  return outcome;
}

int run_program(
    const std::vector<std::string>& words) noexcept {  // NOLINT(bugprone-exception-escape)
  const Names arguments(words.begin() + 1, words.end());
  try {
    if (fs::path(words.front()).filename() == "trtexec") return trtexec::run(arguments);
    if (!arguments.empty() && arguments.front() == "trtexec")
      return trtexec::run({arguments.begin() + 1, arguments.end()});
    const Invocation invocation = parse_command_line(all_commands(), arguments);
    return invocation.command != nullptr ? execute(absorb_own_options(invocation)) : kDone;
  } catch (...) {
    const Failure failure = current_failure(arguments);
    std::ignore = std::fputs(
        ("error: " + without_secrets(printable_lines(failure.message)) + "\n").c_str(), stderr);
    return failure.status;
  }
}

}  // namespace trtdyno::cli
