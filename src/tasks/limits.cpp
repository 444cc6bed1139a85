#include "tasks/limits.hpp"

#include <array>

namespace trtdyno::tasks {
namespace {

struct LimitRow {
  double element;
  double cosine;
  Damage damage;
};

/// By Arithmetic.
constexpr auto kLimitRows = std::to_array<LimitRow>({
    {0.001, 0.99999, {0.002, 0.005, 0.01, 0.002, 0.002}},
    {0.02, 0.9999, {0.04, 0.1, 0.15, 0.02, 0.05}},
    {0.05, 0.999, {0.06, 0.15, 0.2, 0.03, 0.1}},
    {0.2, 0.99, {0.3, 0.6, 0.8, 0.1, 0.15}},
    {0.5, 0.95, {0.35, 1, 1.25, 0.15, 0.2}},
    {0.8, 0.85, {0.6, 1.25, 1.5, 0.3, 0.35}},
});

/// Rounding to 8 bits has a long tail, and one sample in a hundred is at most a point.
constexpr double kStraySamples = 0.01;

}  // namespace

Limits element_limits(precision::Arithmetic arithmetic, std::optional<double> max_relative_error,
                      std::optional<double> min_cosine) {
  const LimitRow& row = kLimitRows.at(static_cast<std::size_t>(arithmetic));
  const double element = max_relative_error.value_or(row.element);
  return {element, min_cosine.value_or(row.cosine), element};
}

Limits limits_for(precision::Arithmetic arithmetic) {
  const LimitRow& row = kLimitRows.at(static_cast<std::size_t>(arithmetic));
  // In FP32, no element has a reason to be off.
  Limits limits = arithmetic == precision::Arithmetic::fp32
                      ? element_limits(arithmetic, {}, {})
                      : Limits{.differing_share = row.element};
  limits.damage = row.damage;
  if (arithmetic >= precision::Arithmetic::eight_bit) limits.stray_share = kStraySamples;
  return limits;
}

}  // namespace trtdyno::tasks
