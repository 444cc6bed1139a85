#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Reading and writing quantities. Each parser rejects what it cannot read whole, naming `option`.
namespace trtdyno {

std::optional<std::int64_t> to_integer(std::string_view text);
/// Only finite numbers.
std::optional<double> to_number(std::string_view text);

std::int64_t parse_integer(std::string_view option, std::string_view text, std::int64_t least,
                           std::int64_t most);
/// "250us", "200ms", "3s", "10m" or "1h". The unit is required.
std::chrono::duration<double> parse_time(std::string_view option, std::string_view text);
/// "512MiB", "2G" or "100B", in powers of 1024. The unit is required, except for zero.
std::uint64_t parse_bytes(std::string_view option, std::string_view text);
/// "0.5%" gives 0.005. The sign is required.
double parse_percentage(std::string_view option, std::string_view text);

/// `value` to so many significant digits, with no exponent.
std::string format_number(double value, int digits = 4);
std::string format_bytes(std::uint64_t bytes);
/// A span of wall-clock time, in milliseconds or seconds.
std::string format_wall_time(double ms);

}  // namespace trtdyno
