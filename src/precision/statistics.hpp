#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "trtdyno/tensor.hpp"

namespace trtdyno::precision {

/// What a sample run showed of a value.
struct Observed {
  double peak = 0;  ///< The largest finite magnitude.
  std::size_t count = 0;
  /// The same for each place along the second axis.
  std::vector<float> channel_peaks;
  double mean_square = 0;  ///< The largest of the runs'.

  /// Takes FP32.
  void add(const Tensor& tensor);
};

/// Of the samples, for the values that FP16 cannot hold. Empty if the model could not be run.
struct Statistics {
  std::unordered_map<std::string, Observed> values;
  /// How much larger than it was seen a value must be able to get.
  double headroom = 1;

  /// Null if it was not seen.
  const Observed* find(const std::string& value) const {
    const auto found = values.find(value);
    return found == values.end() ? nullptr : &found->second;
  }
};

/// What each channel is divided by, by the name of the convolution's output that has them.
using Divisors = std::map<std::string, std::vector<float>>;
/// The magnitude that a value's largest quantised level stands for, by the value's name.
using Ranges = std::map<std::string, double>;

/// Calibrated ranges. TensorRT's cache holds only `ranges`. See docs/formats.md.
struct Calibration {
  Ranges ranges;
  std::string method;
  std::optional<std::size_t> samples;
  std::string model_hash;
  /// Of the samples and the method's settings.
  std::string data_hash;
  /// The ranges hold only once these are applied.
  Divisors divisors;
};

}  // namespace trtdyno::precision
