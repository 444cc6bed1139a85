#pragma once

#include <functional>
#include <string>
#include <vector>

#include "console.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "option.hpp"
#include "runtime/file_uses.hpp"

namespace trtdyno::cli {

enum ExitStatus : int {
  kDone = 0,
  kCheckFailed = 1,
  kBadInput = 2,
  kBackendFailed = 3,
  kInterrupted = 130
};

struct Command;
class CommandFiles;
struct JobSpec;

/// A model with the options that are its alone.
struct ModelLine {
  std::string path;
  std::vector<Argument> own;
};

/// A command line, parsed but for the options' values.
struct Invocation {
  const Command* command = nullptr;
  Names operands;
  std::vector<Argument> arguments;
  /// As typed, without the program's name.
  Names words;
  /// The operands with their own options, from a caller that does not type them.
  std::vector<ModelLine> lines;
};

/// What a command gives such a caller, in place of printing.
struct Outcome {
  ExitStatus status = kDone;
  std::string text;
  Json document;
  /// In HTML, where the document alone would not give it.
  std::string page;
};

/// A result in one format, and the file for it; "-" is standard output.
struct Rendering {
  fs::path target;
  std::string content;
};

/// What a command works with.
struct Call {
  const Invocation& invocation;
  /// Its observer is the console's. With several models, it holds only what is not theirs.
  const Settings& settings;
  Console& console;
  const CommandFiles& files;
  Outcome* kept = nullptr;

  /// Rejects a file that is no model.
  Model model(const fs::path& path) const;
  /// For a command that takes several models.
  const std::vector<JobSpec>& jobs() const;
  const std::string& operand() const { return invocation.operands.front(); }
  /// Prints `text`, unless another format takes standard output, and writes `document` if asked.
  /// A document whose every result failed replaces no earlier file.
  void publish(const std::string& text, Json document, std::vector<Rendering> others = {}) const;
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;
  /// Empty for no operand. In brackets if optional; ends in "..." for any number.
  std::string operand;
  std::string operand_help;
  std::vector<const OptionGroup*> groups;
  std::function<ExitStatus(const Call&)> run;
  /// For files that it writes, and no option names.
  std::function<void(const Settings&, runtime::FileUses&)> add_files;

  bool takes_one_model() const { return operand == "MODEL" || operand == "FILE"; }
  bool takes_several() const { return operand.ends_with("..."); }
};

Command bench_command();
Command compare_command();
Command eval_command();
Command check_command();
Command power_command();
Command build_command();
Command convert_command();
Command reduce_command();
Command run_command();
Command inspect_command();
Command doctor_command();
Command cache_command();
Command tune_command();
Command explain_command();
Command export_command();
Command report_command();
Command worker_command();
Command completions_command();

const std::vector<Command>& all_commands();

/// Runs a command inside another program, whose signals and standard output it leaves alone.
Outcome run_for_caller(const Invocation& invocation, const Observer& observer);

/// Throws InputError for a bad command line. Prints help or the version itself, and then returns
/// an Invocation with no command.
Invocation parse_command_line(const std::vector<Command>& commands, const Names& words);

}  // namespace trtdyno::cli
