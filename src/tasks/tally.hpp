#pragma once

#include "tasks/limits.hpp"

namespace trtdyno::tasks {

/// Sums over pairs of elements. A `sample` is any number that the caller can name.
class Tally {
 public:
  explicit Tally(std::optional<Tolerance> tolerance = std::nullopt) : tolerance_(tolerance) {}

  void add(double actual, double expected, std::size_t sample);

  /// Over the root mean square of the reference.
  double rms_error() const;
  /// NaN, or an infinity that only one side has.
  bool has_unmatched() const { return unmatched_ > 0; }
  /// The first with such a value, or else the one with the largest error.
  std::size_t worst_sample() const { return worst_sample_; }
  /// `exact` is for indices and flags, whose distance means nothing.
  Difference finish(const std::string& name, bool exact, const Limits& limits) const;

 private:
  std::string problem_of(const Difference& found, bool exact, const Limits& limits) const;

  std::optional<Tolerance> tolerance_;
  Difference found_;
  std::size_t worst_sample_ = 0;
  std::size_t intolerable_ = 0;
  double finite_ = 0;
  double unequal_ = 0;
  double unmatched_ = 0;
  double largest_ = 0;
  double sum_ = 0;
  double error_squares_ = 0;
  double product_ = 0;
  double actual_squares_ = 0;
  double expected_squares_ = 0;
};

/// "12.3%".
std::string percent(double share);

}  // namespace trtdyno::tasks
