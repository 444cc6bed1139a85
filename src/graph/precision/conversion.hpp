#pragma once

#include <unordered_map>

#include "graph/onnx_model.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::graph {

/// What a sample run showed of a value.
struct Observed {
  double peak = 0;  ///< The largest finite magnitude.
  std::size_t count = 0;
};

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

  std::unordered_map<std::string, Observed> observed;
  /// How much larger than `observed` a value must be able to get.
  double headroom = 1;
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

/// The values whose ranges quantising may need.
Names values_to_calibrate(const OnnxModel& model);

/// The model must have no local functions.
Converted convert(const OnnxModel& model, const Target& target);

}  // namespace trtdyno::graph
