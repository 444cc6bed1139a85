#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/result/check.hpp"

namespace trtdyno {

struct KeptNode {
  std::string node;
  std::string op_type;
  std::string precision;  ///< The one that it has instead.
  std::string reason;
};

struct SensitiveLayer {
  std::string node;
  /// The error that INT8 adds to its output, as a share of the output's deviation.
  double noise = 0;
  bool quantised = false;
};

/// What rewriting the graph did.
struct Conversion {
  std::int64_t opset = 0;
  /// How many nodes compute in each precision, without casts and Q/DQ.
  std::map<std::string, std::size_t> nodes;
  std::vector<KeptNode> kept;
  std::string calibration_method;
  std::optional<std::size_t> calibration_samples;
  /// The worst of the outputs against FP32 on the sample inputs, on a CPU that rounds as the
  /// precision does. Absent where the model could not be run there.
  std::optional<double> relative_error;
  std::optional<double> cosine;
  std::optional<bool> passed;
  /// By type, the share of the multiply-adds of convolutions and products. Empty if shapes are not
  /// known.
  std::map<std::string, double> mac_share;
  /// The noisiest first.
  std::vector<SensitiveLayer> sensitive;
  /// The layers that read both operands through Q/DQ.
  std::vector<std::string> quantised;
};

/// One kind of change to the model's graph. See docs/rewriting.md.
struct Rewrite {
  std::string name;
  std::size_t count = 0;
  /// False if it changes the arithmetic by more than a rounding.
  bool exact = true;
};

struct Precision {
  std::string requested;  ///< Empty: the model as it is.
  std::string method;     ///< "graph" or "builder"; empty where nothing was changed.
  bool timing_only = false;
  std::string chosen;  ///< For "best".
  std::optional<Conversion> conversion;
  /// How many of the engine's layers read each type, where TensorRT tells. A fused stage, whose
  /// inner types it does not tell, counts as "fused".
  std::map<std::string, std::size_t> layers;
  /// Against the model's own file. Absent where nothing was changed, or none was asked for.
  std::optional<OutputCheck> check;
  /// The quantised layers that the engine runs in a wider type, as far as TensorRT tells.
  std::vector<KeptNode> not_as_asked;
};

}  // namespace trtdyno
