#include "data/shape_grammar.hpp"

#include "core/fail.hpp"
#include "core/units.hpp"

namespace trtdyno::data {
namespace {

std::string unquote(std::string_view name) {
  const bool quoted = name.size() >= 2 && name.front() == '\'' && name.back() == '\'';
  return std::string(quoted ? name.substr(1, name.size() - 2) : name);
}

Shape parse_numbers(std::string_view option, const std::string& text, bool signed_values) {
  Shape numbers;
  if (text == "scalar") return numbers;
  for (const std::string& part : split(text, "x")) {
    const auto number = to_integer(part);
    if (!number || (*number < 0 && !signed_values)) {
      reject("{}: cannot read {}; expected {}whole numbers joined by x, such as 1x3x224x224",
             option, quote(text), signed_values ? "" : "non-negative ");
    }
    numbers.push_back(*number);
  }
  return numbers;
}

std::map<std::string, Shape> parse_all(std::string_view option, const Names& specs,
                                       bool signed_values) {
  std::map<std::string, Shape> shapes;
  for (const auto& [name, text] : parse_named(option, specs, "input:1x3x224x224")) {
    shapes[name] = parse_numbers(option, text, signed_values);
  }
  return shapes;
}

}  // namespace

Names split_entries(std::string_view spec) {
  Names entries(1);
  bool quoted = false;
  for (const char c : spec) {
    if (c == '\'') quoted = !quoted;
    if (c == ',' && !quoted) {
      entries.emplace_back();
    } else {
      entries.back() += c;
    }
  }
  return entries;
}

std::map<std::string, std::string> parse_named(std::string_view option, const Names& specs,
                                               std::string_view example) {
  std::map<std::string, std::string> values;
  for (const std::string& spec : specs) {
    for (const std::string& entry : split_entries(spec)) {
      const std::size_t colon = entry.rfind(':');
      const std::string name = unquote(trim(std::string_view(entry).substr(0, colon)));
      if (colon == std::string::npos || name.empty()) {
        reject("{}: expected a name, a colon and a value, such as {}, got {}", option, example,
               quote(entry));
      }
      if (!values.emplace(name, trim(std::string_view(entry).substr(colon + 1))).second) {
        reject("{}: {} is given twice; keep one", option, quote(name));
      }
    }
  }
  return values;
}

Names parse_names(std::string_view option, const std::string& spec) {
  Names names;
  for (const std::string& entry : split_entries(spec)) names.push_back(unquote(trim(entry)));
  if (holds(names, "")) reject("{}: {} holds an empty name", option, quote(spec));
  return names;
}

std::map<std::string, Shape> parse_shapes(std::string_view option, const Names& specs) {
  return parse_all(option, specs, false);
}

std::map<std::string, std::vector<std::int64_t>> parse_values(std::string_view option,
                                                              const Names& specs) {
  return parse_all(option, specs, true);
}

Profile parse_profile(std::string_view option, const std::string& spec) {
  Profile profile;
  for (const auto& [name, text] : parse_named(option, {spec}, "input:1x8..4x8..16x8")) {
    std::vector<Shape> shapes;
    for (const std::string& part : split(text, ".."))
      shapes.push_back(parse_numbers(option, part, true));
    if (shapes.size() > 3) {
      reject("{}: expected SHAPE, MIN..MAX or MIN..OPT..MAX, got {}", option, quote(text));
    }
    profile[name] = {shapes.front(), shapes[shapes.size() / 2], shapes.back()};
  }
  return profile;
}

std::string spell_name(const std::string& name) {
  return contains(name, ",") ? "'" + name + "'" : name;
}

}  // namespace trtdyno::data
