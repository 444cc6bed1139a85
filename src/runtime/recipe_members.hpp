#pragma once

#include <fmt/format.h>

#include "core/fail.hpp"
#include "core/units.hpp"
#include "data/shape_grammar.hpp"
#include "runtime/recipe_options.hpp"

// A RecipeMember for each type of member. What they spell is stored, in manifests and in the
// engine cache's keys, so it must stay as it is.
namespace trtdyno::runtime::members {

std::string spell(const std::string& name);
std::string spell(DType dtype);
std::string spell(std::uint64_t bytes);
std::string spell(bool on);
std::string spell(const Names& formats);
std::string spell(const ShapeRange& range);

void read(const std::string& flag, const std::string& text, DType& dtype);
void read(const std::string& flag, const std::string& text, std::uint64_t& bytes);
void read(const std::string& flag, const std::string& text, bool& on);
void read(const std::string& flag, const std::string& text, Names& formats);
inline void read(const std::string& /*flag*/, const std::string& text, std::string& word) {
  word = text;
}

template <class Value>
std::string spell(const std::map<std::string, Value>& named) {
  Names entries;
  for (const auto& [name, value] : named) entries.push_back(spell(name) + ":" + spell(value));
  return join(entries, ",");
}

/// The recipe's struct of this type.
template <class Part, class Whole>
auto& part_of(Whole& recipe) {
  return std::get<std::conditional_t<std::is_const_v<Whole>, const Part, Part>&>(
      std::tie(recipe, recipe.parse, recipe.edits, recipe.builder, recipe.calibration));
}

/// `spell_value` and `read_value` get the member itself.
template <class Part, class Value, class Spell, class Read>
RecipeMember make(Value Part::* member, Spell spell_value, Read read_value) {
  return {[=](const Recipe& recipe) -> std::optional<std::string> {
            return spell_value(part_of<Part>(recipe).*member);
          },
          [=](Recipe& recipe, const std::string& flag, const std::string& text) {
            read_value(flag, text, part_of<Part>(recipe).*member);
          }};
}

inline std::optional<std::string> unless_empty(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

/// Turns the member away from its default.
template <class Part>
RecipeMember flag(bool Part::* member) {
  const bool usual = Part{}.*member;
  return make(
      member, [=](bool on) { return on == usual ? std::nullopt : std::optional<std::string>(""); },
      [=](const std::string&, const std::string&, bool& on) { on = !usual; });
}

/// A word or a path.
template <class Part, class Text>
RecipeMember text(Text Part::* member) {
  return make(member, unless_empty,
              [](const std::string&, const std::string& given, Text& value) { value = given; });
}

template <class Part, class Integer>
RecipeMember integer(std::optional<Integer> Part::* member, std::int64_t least, std::int64_t most) {
  return make(
      member,
      [](std::optional<Integer> value) {
        return unless_empty(value ? fmt::to_string(*value) : "");
      },
      [=](const std::string& option, const std::string& given, std::optional<Integer>& value) {
        value = static_cast<Integer>(parse_integer(option, given, least, most));
      });
}

template <class Part>
RecipeMember number(std::optional<double> Part::* member) {
  return make(
      member,
      [](std::optional<double> value) { return unless_empty(value ? fmt::to_string(*value) : ""); },
      [](const std::string& option, const std::string& given, std::optional<double>& value) {
        value = to_number(trim(given));
        if (!value) reject("{}: expected a number, got {}", option, quote(given));
      });
}

template <class Item>
std::optional<std::string> spell_each(const std::vector<Item>& items, std::string_view separator) {
  Names entries;
  for (const Item& item : items) entries.push_back(spell(item));
  return items.empty() ? std::nullopt : std::optional(join(entries, separator));
}

/// `NAME,…`.
template <class Part>
RecipeMember names(Names Part::* member) {
  return make(
      member, [](const Names& all) { return spell_each(all, ","); },
      [](const std::string& option, const std::string& given, Names& all) {
        std::ranges::copy(data::parse_names(option, given), std::back_inserter(all));
      });
}

/// `NAME:VALUE,…`. Rejects a name that comes twice.
template <class Part, class Value>
RecipeMember named(std::map<std::string, Value> Part::* member, const char* example) {
  using Map = std::map<std::string, Value>;
  return make(
      member, [](const Map& values) { return unless_empty(spell(values)); },
      [=](const std::string& option, const std::string& given, Map& values) {
        for (const auto& [name, value] : data::parse_named(option, {given}, example)) {
          if (values.contains(name)) reject("{}: {} is given twice; keep one", option, quote(name));
          read(option, value, values[name]);
        }
      });
}

/// One profile for each use.
RecipeMember profiles(std::vector<Profile> BuilderOptions::* member);

template <class Part, class Signature>
RecipeMember callback(std::function<Signature> Part::* member) {
  return {[=](const Recipe& recipe) {
    return part_of<Part>(recipe).*member ? std::optional<std::string>("") : std::nullopt;
  }};
}

}  // namespace trtdyno::runtime::members
