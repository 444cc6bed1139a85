#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace trtdyno {

/// What a device can do at best.
struct DeviceLimits {
  /// "properties" or "measured".
  std::string source;
  std::optional<double> bytes_per_s;
  /// By the operands' type, such as "float16".
  std::map<std::string, double> multiply_adds_per_s;
};

struct ExplainedLayer {
  std::string name;
  std::string type;       ///< The backend's own word.
  std::string precision;  ///< Empty where the engine kept no details.
  std::vector<std::string> onnx_nodes;
  /// The operator of the node that does most of its work.
  std::string op_type;
  /// "reformat", "quantise" or "gaps" for time that is no part of the model's own work.
  std::string overhead;
  /// Its part of the unprofiled latency.
  double ms = 0;
  std::optional<double> multiply_adds;
  std::optional<double> bytes;
  /// Of the device's limits, from 0. Data that stay in a cache can pass 1.
  std::optional<double> compute_share;
  std::optional<double> bandwidth_share;
  /// The places of the layers whose results it reads.
  std::vector<std::size_t> inputs;
};

struct Explanation {
  DeviceLimits limits;
  /// Of the time, what belongs to ONNX nodes or to an overhead.
  double attributed_share = 0;
  /// In the order of running.
  std::vector<ExplainedLayer> layers;
};

/// Something that costs time, and what to try.
struct Finding {
  std::string kind;
  std::vector<std::string> nodes;
  /// An estimate of what following the advice saves.
  double at_stake_ms = 0;
  std::string advice;
};

/// The time that two models spend on the same part.
struct TimeDifference {
  /// An operator or an overhead.
  std::string part;
  /// Empty for all of that part that the models do not share by name.
  std::vector<std::string> nodes;
  double baseline_ms = 0;
  double candidate_ms = 0;
};

}  // namespace trtdyno
