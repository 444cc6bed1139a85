#pragma once

#include <functional>
#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

#include "runtime/file_kind.hpp"
#include "settings.hpp"

// Each option is declared once, with its help and its meaning, and so means the same everywhere.
namespace trtdyno::cli {

inline constexpr int kMostInt = std::numeric_limits<int>::max();

struct Option;

/// An option as it was given.
struct Argument {
  const Option* option;
  std::string value;

  /// "--name".
  std::string flag() const;
};

struct Option {
  std::string name;        ///< Without the dashes.
  std::string value_name;  ///< Empty for a flag. Ends in "..." if the option may be repeated.
  std::string help;
  /// Rejects a value that it cannot read.
  std::function<void(Settings&, const Argument&)> apply;
  char letter = 0;
  /// For an option that names a file to write.
  std::optional<runtime::FileKind> writes;

  bool repeats() const { return value_name.ends_with("..."); }
};

inline std::string Argument::flag() const { return "--" + option->name; }

/// An option that names a file to write, whose path goes to `member`. CommandFiles keeps it from
/// every other file of the command.
Option output_option(std::string name, std::string help, runtime::FileKind kind,
                     fs::path Settings::* member, char letter = 0);

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
  /// False for options that only a whole command takes.
  bool per_model = true;
};

const OptionGroup& backend_options();
const OptionGroup& shape_options();
const OptionGroup& content_options();
const OptionGroup& precision_options();
const OptionGroup& rewrite_options();
const OptionGroup& target_options();
const OptionGroup& calibration_options();
/// How ONNX is parsed and edited.
const OptionGroup& network_options();
const OptionGroup& builder_options();
const OptionGroup& load_options();
/// What `bench` and `compare` share.
const OptionGroup& timing_options();
const OptionGroup& name_options();
const OptionGroup& tag_options();
const OptionGroup& decoder_options();
const OptionGroup& length_options();
const OptionGroup& load_mode_options();
const OptionGroup& energy_options();
const OptionGroup& sensor_options();
/// What a check holds the outputs to.
const OptionGroup& limit_options();
const OptionGroup& data_options();
/// The same two options, for a model that is timed.
const OptionGroup& timed_data_options();
const OptionGroup& image_options();
const OptionGroup& text_options();
const OptionGroup& label_options();
const OptionGroup& task_options();
const OptionGroup& output_options();
const OptionGroup& table_options();

Settings apply_all(const std::vector<Argument>& arguments);

[[noreturn]] void reject_repeated(const Argument& argument, const std::string& name);

/// Adds to what earlier uses of a repeated option gave. Rejects a name that comes twice.
template <class Value>
void add_named(std::map<std::string, Value>& values, std::map<std::string, Value> more,
               const Argument& argument) {
  values.merge(more);
  if (!more.empty()) reject_repeated(argument, more.begin()->first);
}

int to_int(const Argument& argument, int least, int most);
double to_double(const Argument& argument);
/// Whether it sends a report or the log to standard output. Elsewhere, "-" is a file's name.
bool goes_to_standard_output(const Argument& argument);

}  // namespace trtdyno::cli
