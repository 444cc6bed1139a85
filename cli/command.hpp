#pragma once

#include <functional>
#include <string>
#include <vector>

#include "console.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "option.hpp"

namespace trtdyno::cli {

enum ExitStatus : int {
  kDone = 0,
  kCheckFailed = 1,
  kBadInput = 2,
  kBackendFailed = 3,
  kInterrupted = 130
};

struct Command;

/// A command line, parsed but for the options' values.
struct Invocation {
  const Command* command = nullptr;
  Names operands;
  std::vector<Argument> arguments;
  /// As typed, without the program's name.
  Names words;
};

/// What a command works with.
struct Call {
  const Invocation& invocation;
  /// Its observer is the console's.
  const Settings& settings;
  Console& console;

  const std::string& operand() const { return invocation.operands.front(); }
  /// Prints `text`, unless standard output is taken by --json, and writes `document` if asked.
  void publish(const std::string& text, Json document) const;
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;
  /// Empty for no operand. Ends in "..." for one or more.
  std::string operand;
  std::string operand_help;
  std::vector<const OptionGroup*> groups;
  std::function<ExitStatus(const Call&)> run;
};

Command bench_command();
Command build_command();
Command run_command();
Command inspect_command();
Command doctor_command();
Command cache_command();

/// Throws InputError for a bad command line. Prints help or the version itself, and then returns
/// an Invocation with no command.
Invocation parse_command_line(const std::vector<Command>& commands, const Names& words);

}  // namespace trtdyno::cli
