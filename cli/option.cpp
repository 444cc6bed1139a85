#include "option.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace trtdyno::cli {

fs::path target_of(const Argument& argument) {
  return argument.value == "/dev/stdout" ? "-" : argument.value;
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
          {"json", "FILE",
           "Write the result as JSON; - is standard output, which then holds nothing else",
           [](Settings& s, const Argument& a) { s.json = target_of(a); }},
          {"log", "FILE", "Keep the backend's full log",
           [](Settings& s, const Argument& a) { s.log = a.value; }},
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
          {"csv", "FILE", "Write a row for each result; - is standard output",
           [](Settings& s, const Argument& a) { s.csv = target_of(a); }},
          {"markdown", "FILE", "Write the tables in Markdown; - is standard output",
           [](Settings& s, const Argument& a) { s.markdown = target_of(a); }},
          {"html", "FILE", "Write a page with charts, which works offline",
           [](Settings& s, const Argument& a) { s.html = target_of(a); }},
          {"trace", "FILE", "Write the timings and layers as a Chrome trace, for Perfetto",
           [](Settings& s, const Argument& a) { s.trace = target_of(a); }},
      },
      false};
  return group;
}

}  // namespace trtdyno::cli
