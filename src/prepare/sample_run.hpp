#pragma once

#include "prepare/precision_plan.hpp"
#include "prepare/samples.hpp"

// What a conversion learns of a model before it rewrites it.
namespace trtdyno::prepare {

/// How many samples are looked at for ranges that FP16 cannot hold, and for the check.
inline constexpr std::size_t kSamplesToLookAt = 4;

inline const graph::OnnxModel& onnx_of(const Model& model) {
  return *runtime::data_of(model).onnx_or_null();
}

/// Without functions and, if it is to be quantised or is in the other 16-bit type, in FP32.
Model starting_point(Model model, const PrecisionPlan& plan);

struct SampleRun {
  std::vector<TensorMap> inputs;
  std::vector<TensorMap> outputs;
};

/// Runs a few samples on the CPU, and fills in `target`'s observations. Warns if it cannot.
SampleRun look_at(const Model& model, const Samples& samples, graph::Target& target,
                  const Reporter& reporter);

}  // namespace trtdyno::prepare
