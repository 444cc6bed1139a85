#pragma once

#include <span>
#include <string>
#include <vector>

#include "trtdyno/tensor.hpp"

namespace trtdyno::precision {

/// Counts magnitudes in bins that are under 1% wide, whatever their range. So it needs one pass,
/// and memory that does not grow.
class Histogram {
 public:
  void add(std::span<const float> values);
  /// So many magnitudes, evenly spread. The largest is `high`.
  void add_between(float low, float high, std::uint64_t count);

  /// The largest finite magnitude.
  double peak() const { return peak_; }
  bool has_non_finite() const;

  /// The magnitude that the largest level should stand for, by a method of CalibrationOptions.
  double range(const std::string& method, double percentile, DType narrow) const;

 private:
  struct Bin {
    double low;
    double high;
    double count;
  };
  /// Those that hold anything but zero, in order.
  std::vector<Bin> bins() const;
  double by_percentile(double percentile) const;
  double by_least_error(DType narrow) const;
  double by_entropy() const;

  /// By a float's top 15 bits but the sign.
  std::vector<std::uint64_t> counts_ = std::vector<std::uint64_t>(1U << 15U);
  float peak_ = 0;
};

}  // namespace trtdyno::precision
