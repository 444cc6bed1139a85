#include "report/histogram.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "report/table.hpp"
#include "stats/quantile.hpp"

namespace trtdyno::report {
namespace {

constexpr std::size_t kBars = 8;
constexpr std::size_t kLongestBar = 40;
constexpr std::size_t kFewestTimes = 10;

}  // namespace

std::string histogram(const std::vector<double>& ms) {
  if (ms.size() < kFewestTimes) return "";
  const std::vector<double> sorted = stats::sorted_copy(ms);
  const double low = sorted.front();
  const double step = (stats::quantile(sorted, 0.99) - low) / kBars;
  if (step <= 0) return "";

  std::array<std::size_t, kBars> counts{};
  for (const double time : sorted)
    ++counts.at(static_cast<std::size_t>(std::min((time - low) / step, kBars - 1.0)));
  const std::size_t tallest = std::ranges::max(counts);
  const int decimals = std::max(0, 1 - static_cast<int>(std::floor(std::log10(step))));
  Table table("rrl");
  for (std::size_t bar = 0; bar < kBars; ++bar) {
    const std::size_t length = (counts.at(bar) * kLongestBar + tallest - 1) / tallest;
    table.add({fmt::format("from {:.{}f} ms", low + step * static_cast<double>(bar), decimals),
               std::to_string(counts.at(bar)), std::string(length, '#')});
  }
  return table.to_text();
}

}  // namespace trtdyno::report
