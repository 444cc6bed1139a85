#include "tasks/tally.hpp"

#include <fmt/format.h>

#include <limits>

namespace trtdyno::tasks {

std::string percent(double share) { return fmt::format("{:.3g}%", 100 * share); }

void Tally::add(double actual, double expected, std::size_t sample) {
  ++found_.count;
  if (std::isfinite(expected))
    found_.reference_max = std::max(found_.reference_max, std::abs(expected));
  if (!std::isfinite(actual) || !std::isfinite(expected)) {
    found_.nan_count += std::isnan(actual) ? 1U : 0U;
    found_.inf_count += std::isinf(actual) ? 1U : 0U;
    found_.reference_nan_count += std::isnan(expected) ? 1U : 0U;
    found_.reference_inf_count += std::isinf(expected) ? 1U : 0U;
    if (actual != expected && unmatched_++ == 0) worst_sample_ = sample;
    if (std::isfinite(expected)) error_squares_ = INFINITY;
    return;
  }
  const double error = std::abs(actual - expected);
  ++finite_;
  unequal_ += error == 0 ? 0 : 1;
  if (error > largest_ && unmatched_ == 0) worst_sample_ = sample;
  if (tolerance_ && error > tolerance_->absolute &&
      error > tolerance_->relative * std::abs(expected))
    ++intolerable_;
  largest_ = std::max(largest_, error);
  sum_ += error;
  error_squares_ += error * error;
  product_ += actual * expected;
  actual_squares_ += actual * actual;
  expected_squares_ += expected * expected;
}

double Tally::rms_error() const {
  return std::sqrt(error_squares_ / (expected_squares_ + std::numeric_limits<double>::min()));
}

Difference Tally::finish(const std::string& name, bool exact, const Limits& limits) const {
  Difference found = found_;
  found.name = name;
  if (finite_ > 0) {
    found.max_error = largest_;
    found.mean_error = sum_ / finite_;
    // Against all zeros, the error has no scale but its own.
    found.relative_error =
        exact ? unequal_ / finite_ : largest_ / (found.reference_max > 0 ? found.reference_max : 1);
  }
  if (!exact && expected_squares_ > 0)
    found.cosine =
        actual_squares_ > 0
            ? std::min(1.0, product_ / (std::sqrt(actual_squares_) * std::sqrt(expected_squares_)))
            : 0;
  found.problem = problem_of(found, exact, limits);
  return found;
}

std::string Tally::problem_of(const Difference& found, bool exact, const Limits& limits) const {
  if (unmatched_ > 0) {
    const std::size_t theirs = found.reference_nan_count + found.reference_inf_count;
    return fmt::format("{} NaN and {} infinite{}", found.nan_count, found.inf_count,
                       theirs == 0
                           ? ""
                           : fmt::format(", and the reference has {} and {}",
                                         found.reference_nan_count, found.reference_inf_count));
  }

  if (intolerable_ > 0)
    return fmt::format("{} of {} elements pass the tolerance, by up to {:.3g}", intolerable_,
                       found.count, largest_);
  const double error = found.relative_error.value_or(0);
  if (exact && error > limits.differing_share) return percent(error) + " of the elements differ";
  if (!exact && error > limits.max_relative_error) return percent(error) + " error";
  if (found.cosine.value_or(1) >= limits.min_cosine) return "";
  return fmt::format("the cosine is too low, at {:.6f}", found.cosine.value_or(1));
}

}  // namespace trtdyno::tasks
