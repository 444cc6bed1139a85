#include "core/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace trtdyno {
namespace {

using Units = std::map<std::string, double>;

template <class Number>
std::optional<Number> read_whole(std::string_view text) {
  Number value{};
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

/// A number that is not negative, times the worth of the unit after it.
std::optional<double> to_quantity(std::string_view text, const Units& units) {
  const std::size_t digits = text.find_last_of("0123456789.") + 1;
  const auto number = to_number(text.substr(0, digits));
  const auto unit = units.find(lowercase(trim(text.substr(digits))));
  if (!number || *number < 0 || unit == units.end()) return std::nullopt;
  return *number * unit->second;
}

}  // namespace

std::optional<std::int64_t> to_integer(std::string_view text) {
  return read_whole<std::int64_t>(text);
}

std::optional<double> to_number(std::string_view text) {
  const auto value = read_whole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::int64_t parse_integer(std::string_view option, std::string_view text, std::int64_t least,
                           std::int64_t most) {
  const auto value = to_integer(text);
  if (!value || *value < least || *value > most) {
    reject("{}: expected a whole number from {} to {}, got {}", option, least, most, quote(text));
  }
  return *value;
}

std::chrono::duration<double> parse_time(std::string_view option, std::string_view text) {
  const auto seconds = to_quantity(
      text, {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
  if (!seconds) {
    reject("{}: expected a time with its unit, such as 200ms, 3s or 10m, got {}", option,
           quote(text));
  }
  return std::chrono::duration<double>(*seconds);
}

std::uint64_t parse_bytes(std::string_view option, std::string_view text) {
  if (text == "0") return 0;
  Units units{{"b", 1}};
  double worth = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    worth *= 1024;
    units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = worth;
  }
  const auto bytes = to_quantity(text, units);
  if (!bytes || *bytes > 0x1p62) {
    reject("{}: expected a size with its unit, such as 512MiB or 2GiB, got {}", option,
           quote(text));
  }
  return static_cast<std::uint64_t>(*bytes);
}

double parse_percentage(std::string_view option, std::string_view text) {
  const auto fraction = to_quantity(text, {{"%", 0.01}});
  if (!fraction) reject("{}: expected a percentage such as 0.5%, got {}", option, quote(text));
  return *fraction;
}

std::string format_number(double value, int digits) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  const auto leading = static_cast<int>(std::floor(std::log10(std::abs(value))));
  return fmt::format("{:.{}f}", value, std::max(0, digits - 1 - leading));
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  while (value >= 1024) {
    value /= 1024;
    ++unit;
  }
  return fmt::format("{} {}", format_number(value, 3), kUnits.at(unit));
}

std::string format_wall_time(double ms) {
  return ms < 1000 ? format_number(ms, 2) + " ms" : format_number(ms / 1000, 3) + " s";
}

}  // namespace trtdyno
