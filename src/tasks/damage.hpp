#pragma once

#include <span>
#include <vector>

#include "tasks/limits.hpp"

namespace trtdyno::tasks {

/// Of the reference's values, and of the errors beside them.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;
  double error_sum = 0;
  double error_squares = 0;

  void add(double actual, double expected) {
    ++count;
    sum += expected;
    squares += expected * expected;
    error_sum += actual - expected;
    error_squares += (actual - expected) * (actual - expected);
  }
  double rms() const { return std::sqrt(squares / count); }
  double deviation() const {
    return std::sqrt(std::max(0.0, squares / count - std::pow(sum / count, 2)));
  }
  double rms_error() const { return std::sqrt(error_squares / count); }
};

struct DamageFound {
  Damage damage;
  std::size_t worst_sample = 0;
  /// Which limit it passes; empty if none.
  std::string problem;
};

/// Keeps a few sums for each sample of a tensor, or of some of its channels.
class DamageTally {
 public:
  /// Takes finite values, sample after sample.
  void add(double actual, double expected, std::size_t sample);

  /// `channels` have the same values, by their index. Nothing if there were none.
  std::optional<DamageFound> finish(const std::map<std::int64_t, Moments>& channels,
                                    const Limits& limits) const;

 private:
  double spread_of(const Moments& values) const;
  std::vector<double> sample_errors() const;

  Moments all_;
  std::vector<std::pair<std::size_t, Moments>> samples_;
  Interval actual_{HUGE_VAL, -HUGE_VAL};
  Interval expected_{HUGE_VAL, -HUGE_VAL};
};

}  // namespace trtdyno::tasks
