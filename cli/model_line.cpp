#include "model_line.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/signature.hpp"

namespace trtdyno::cli {
namespace {

const Option* find_option(const Command& command, const std::string& name) {
  for (const OptionGroup* group : command.groups) {
    if (const Option* const option = find_named(group->options, name);
        option != nullptr && group->per_model)
      return option;
  }
  return nullptr;
}

/// Values hold commas too, and those of --dim and --input hold '=' as well.
bool continues(const std::vector<Argument>& so_far, const std::string& part,
               const Command& command) {
  if (so_far.empty() || so_far.back().option->value_name.empty()) return false;
  if (find_option(command, part.substr(0, part.find('='))) != nullptr) return false;
  return !contains(part, "=") || contains(so_far.back().option->value_name, "=");
}

std::vector<Argument> parse_own(const std::string& text, const Command& command) {
  std::vector<Argument> own;
  for (const std::string& part : split(text, ",")) {
    if (continues(own, part, command)) {
      own.back().value += "," + part;
      continue;
    }
    const std::size_t equals = part.find('=');
    const Option& option = per_model_option(command, part.substr(0, equals), "after @");
    if (option.value_name.empty() && equals != std::string::npos)
      reject("@{} takes no value", option.name);
    if (!option.repeats() && std::ranges::count(own, &option, &Argument::option) > 0)
      reject("@{} is given twice; keep one", option.name);
    own.push_back({&option, equals == std::string::npos ? "" : part.substr(equals + 1)});
  }
  return own;
}

}  // namespace

const Option& per_model_option(const Command& command, const std::string& name,
                               const std::string& source) {
  if (const Option* const option = find_option(command, name)) return *option;
  Names known;
  for (const OptionGroup* group : command.groups) {
    const Names names = names_of(group->options);
    if (group->per_model) known.insert(known.end(), names.begin(), names.end());
    if (!group->per_model && holds(names, name))
      reject("{}: --{} is for the whole command, not for one model", source, name);
  }
  reject_unknown(source, "option", name, known);
}

ModelLine split_operand(const std::string& operand, const Command& command) {
  if (path_exists(operand)) return {operand};
  for (std::size_t at = operand.size();
       at > 0 && (at = operand.rfind('@', at - 1)) != std::string::npos;) {
    if (path_exists(operand.substr(0, at)))
      return {operand.substr(0, at), parse_own(operand.substr(at + 1), command)};
  }
  return {operand};
}

std::vector<Argument> override_with(std::vector<Argument> shared,
                                    const std::vector<Argument>& own) {
  for (const Argument& argument : own) {
    const std::string& name = argument.option->name;
    std::erase_if(shared, [&](const Argument& other) {
      const std::string& other_name = other.option->name;
      return other_name == name || other_name == "no-" + name || name == "no-" + other_name;
    });
  }
  shared.insert(shared.end(), own.begin(), own.end());
  return shared;
}

}  // namespace trtdyno::cli
