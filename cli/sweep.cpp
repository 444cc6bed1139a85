#include "sweep.hpp"

#include "core/fail.hpp"
#include "data/shape_grammar.hpp"

namespace trtdyno::cli {
namespace {

constexpr std::size_t kMostPoints = 10'000;

/// What stands between a name and its value, in the options that have named lists.
char separator_of(const Option& option) {
  if (option.name == "shape") return ':';
  return option.name == "dim" ? '=' : '\0';
}

/// "a:1,2,b:3" gives "a:1,b:3" and "a:2,b:3".
Names zip_named(const Argument& argument, char separator) {
  std::vector<Names> lists;
  std::string name;
  for (const std::string& entry : data::split_entries(argument.value)) {
    const std::size_t at = entry.rfind(separator);
    if (at == std::string::npos && lists.empty()) return {argument.value};
    if (at != std::string::npos) {
      name = entry.substr(0, at + 1);
      lists.emplace_back();
    }
    lists.back().push_back(at == std::string::npos ? name + entry : entry);
  }
  std::vector<Names> points(std::ranges::max(lists, {}, &Names::size).size());
  for (const Names& list : lists) {
    if (list.size() != 1 && list.size() != points.size()) {
      reject("{}: its lists advance together, so they need the same length, not {} and {}",
             argument.flag(), list.size(), points.size());
    }
    for (std::size_t index = 0; index < points.size(); ++index)
      points[index].push_back(list[index % list.size()]);
  }
  Names values;
  for (const Names& point : points) values.push_back(join(point, ","));
  return values;
}

Names values_of(const Argument& argument) {
  static const Names plain_lists{"backend",   "batch", "calib-method", "opt-level",
                                 "precision", "rate",  "streams",      "threads"};
  if (holds(plain_lists, argument.option->name)) return split(argument.value, ",");
  const char separator = separator_of(*argument.option);
  return separator != '\0' ? zip_named(argument, separator) : Names{argument.value};
}

std::vector<Argument> gather_named(const std::vector<Argument>& arguments) {
  std::vector<Argument> gathered;
  for (const Argument& argument : arguments) {
    const auto earlier = std::ranges::find(gathered, argument.option, &Argument::option);
    if (earlier != gathered.end() && separator_of(*argument.option) != '\0') {
      earlier->value += "," + argument.value;
    } else {
      gathered.push_back(argument);
    }
  }
  return gathered;
}

}  // namespace

std::vector<SweepPoint> expand_lists(const std::vector<Argument>& arguments) {
  std::vector<SweepPoint> points(1);
  for (const Argument& argument : gather_named(arguments)) {
    const Names values = values_of(argument);
    if (points.size() * values.size() > kMostPoints)
      reject("the lists make more than {} combinations; shorten them", kMostPoints);
    std::vector<SweepPoint> longer;
    for (const SweepPoint& point : points) {
      for (const std::string& value : values) {
        longer.push_back(point);
        longer.back().arguments.push_back({argument.option, value});
        if (values.size() > 1) longer.back().varied.push_back({argument.option, value});
      }
    }
    points = std::move(longer);
  }
  return points;
}

}  // namespace trtdyno::cli
