#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "precision/channels.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno::precision {

/// What a sample run showed of a value.
struct Observed {
  double peak = 0;  ///< The largest finite magnitude.
  std::size_t count = 0;
  /// The same for each place along the second axis.
  std::vector<float> channel_peaks;
  Shape shape;  ///< In the last run.

  /// Takes FP32.
  void add(const Tensor& tensor);
};

/// Of the samples, for the values that FP16 cannot hold. Empty if the model could not be run.
struct Statistics {
  std::unordered_map<std::string, Observed> values;
  /// Of the layers' inputs and outputs, on calibration data, without padded tokens.
  ChannelTable channels;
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
  /// What the channels of a value are divided by for the layers that read it. The result's range is
  /// under smoothed_name().
  Divisors smoothing;
  /// Of each channel of the layers' inputs, before any smoothing.
  std::map<std::string, std::vector<float>> means;
  /// By a layer's output, the error that rounding adds to it, as a share of its deviation.
  std::map<std::string, double> noise;
  /// By a MatMul's output, the magnitude that each channel is likely to reach.
  std::map<std::string, std::vector<float>> result_peaks;
};

inline std::string smoothed_name(const std::string& value) { return value + ", smoothed"; }

}  // namespace trtdyno::precision
