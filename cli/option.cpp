#include "option.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace trtdyno::cli {

using runtime::FileKind;

bool goes_to_standard_output(const Argument& argument) {
  const std::optional<FileKind>& kind = argument.option->writes;
  return (kind == FileKind::text || kind == FileKind::result) &&
         (argument.value == "-" || argument.value == "/dev/stdout");
}

Option output_option(std::string name, std::string help, FileKind kind, fs::path Settings::* member,
                     char letter) {
  const auto apply = [member](Settings& settings, const Argument& argument) {
    settings.*member = goes_to_standard_output(argument) ? "-" : argument.value;
  };
  return {std::move(name), "FILE", std::move(help), apply, letter, kind};
}

double to_double(const Argument& argument) {
  const std::optional<double> value = to_number(trim(argument.value));
  if (!value) reject("{}: expected a number, got {}", argument.flag(), quote(argument.value));
  return *value;
}

Settings apply_all(const std::vector<Argument>& arguments) {
  Settings settings;
  for (const Argument& argument : arguments) {
    // An unset shell variable must not pass for an option that was left out.
    if (argument.value.empty() && !argument.option->value_name.empty()) {
      reject("{}: expected {}, got an empty value", argument.flag(), argument.option->value_name);
    }
    argument.option->apply(settings, argument);
  }
  if (settings.measure.energy) settings.measure.energy = settings.sensor;
  return settings;
}

void reject_repeated(const Argument& argument, const std::string& name) {
  reject("{}: {} is given twice; keep one", argument.flag(), quote(name));
}

int to_int(const Argument& argument, int least, int most) {
  return static_cast<int>(parse_integer(argument.flag(), argument.value, least, most));
}

const OptionGroup& output_options() {
  static const OptionGroup group{
      "Output",
      {
          output_option(
              "json",
              "Write the result as JSON; - is standard output, which then holds nothing else",
              FileKind::result, &Settings::json),
          output_option("log", "Keep the backend's full log", FileKind::text, &Settings::log),
          {"verbose", "", "Show the backend's full log",
           [](Settings& s, const Argument&) { s.verbose = true; }, 'v'},
      },
      false};
  return group;
}

const OptionGroup& table_options() {
  static const OptionGroup group{
      "Output",
      {
          output_option("csv", "Write a row for each result; - is standard output", FileKind::text,
                        &Settings::csv),
          output_option("markdown", "Write the tables in Markdown; - is standard output",
                        FileKind::text, &Settings::markdown),
          output_option("html", "Write a page with charts, which works offline", FileKind::text,
                        &Settings::html),
          output_option("trace", "Write the timings and layers as a Chrome trace, for Perfetto",
                        FileKind::text, &Settings::trace),
      },
      false};
  return group;
}

}  // namespace trtdyno::cli
