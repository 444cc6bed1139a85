#pragma once

#include <optional>
#include <vector>

#include "trtdyno/result/comparison.hpp"

namespace trtdyno::stats {

/// A confidence sequence for the median of paired differences: it holds at every look, so the
/// caller may stop whenever it likes.
///
/// For each value that the median might have, one gambler bets that the next difference is above it
/// and another that it is below. Their wealth is averaged over several stakes, and a value is ruled
/// out when either reaches 2 / alpha (Ville's inequality; Waudby-Smith and Ramdas). The wealth
/// depends only on a count, so the ends are order statistics.
class PairedSequence {
 public:
  explicit PairedSequence(double alpha) : alpha_(alpha) {}

  void add(double difference);
  std::size_t size() const { return sorted_.size(); }
  /// There must be a difference.
  double median() const;
  /// Nothing while even a unanimous run is too short.
  std::optional<Interval> interval() const;

 private:
  double alpha_;
  std::vector<double> sorted_;
};

/// `gain` bounds log(baseline / candidate), and `margin` is a fraction.
Verdict judge(const Interval& gain, double margin);

}  // namespace trtdyno::stats
