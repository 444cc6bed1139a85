#pragma once

#include <unordered_map>

#include "graph/onnx_model.hpp"
#include "trtdyno/result/precision.hpp"

namespace trtdyno::graph {

/// What a sample run showed of a value.
struct Observed {
  double peak = 0;  ///< The largest finite magnitude.
  std::size_t count = 0;
  /// The same for each place along the second axis.
  std::vector<float> channel_peaks;
  double mean_square = 0;  ///< The largest of the runs'.
};

using Observations = std::unordered_map<std::string, Observed>;

/// What each channel is divided by, by the name of the convolution's output that has them.
using Divisors = std::map<std::string, std::vector<float>>;

/// The magnitude that a value's largest quantised level stands for, by the value's name.
using Ranges = std::map<std::string, double>;

struct Target {
  /// FP16 or BF16.
  std::optional<DType> half;
  /// Only the nodes that are pinned to `half` get it.
  bool only_pinned = false;
  /// INT8 or FP8.
  std::optional<DType> narrow;
  bool convert_io = false;
  /// By node or by operator. A name may hold one `*`.
  std::map<std::string, DType> pins;
  /// Nodes that stay in FP32, and nodes that get no Q/DQ, by their first outputs.
  std::set<std::string> in_fp32;
  std::set<std::string> unquantised;

  Observations observed;
  /// How much larger than `observed` a value must be able to get.
  double headroom = 1;
  Divisors divisors;
  /// Of the values once they are divided.
  Ranges ranges;
  /// For the values that `ranges` lacks, in a model that is only timed.
  std::optional<double> invented_range;
};

struct Converted {
  Rewritten model;
  /// But for the calibration and the check.
  Conversion report;
};

/// The model with its local functions inlined, so that their values can be observed.
Rewritten inline_functions(const OnnxModel& model);

/// Rejects a pin that names no node, or a type that `target` does not use.
void check_pins(const OnnxModel& model, const Target& target);

/// A value has one scale, so a few strong channels leave the others few levels. Between two
/// convolutions, a channel can be divided in the first and multiplied in the second, at no cost.
/// This shares the imbalance between the values and the weights, as SmoothQuant does.
Divisors choose_divisors(const OnnxModel& model, const Observations& observed);
/// The outputs stay as they are. Rejects divisors that do not fit the model.
Rewritten equalise(const OnnxModel& model, const Divisors& divisors);

/// The values whose ranges quantising may need.
Names values_to_calibrate(const OnnxModel& model);

/// The model must have no local functions.
Converted convert(const OnnxModel& model, const Target& target);

}  // namespace trtdyno::graph
