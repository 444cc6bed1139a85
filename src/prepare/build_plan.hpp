#pragma once

#include <memory>
#include <string>

#include "data/input_plan.hpp"
#include "prepare/lowering.hpp"
#include "runtime/backend.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::prepare {

struct BuiltPlan {
  Model plan;
  std::string cache;  ///< "hit", "miss" or "bypassed".
  double ms = 0;
};

/// Takes the plan for an ONNX model from the engine cache, or builds and stores it.
BuiltPlan build_plan(const std::shared_ptr<runtime::Backend>& backend, const Model& model,
                     const Options& options, const Lowering& lowering,
                     const data::InputPlan& inputs, const Reporter& reporter);

/// The whole of `trtdyno build` but for the saving.
BuiltPlan build_only(const Model& given, Options options, const Reporter& reporter,
                     Use use = Use::deliver);

/// What `build` tells of a plan.
Result result_of(const BuiltPlan& built);

/// Opens a backend that will only build `model`, which is null for an empty network.
std::shared_ptr<runtime::Backend> open_builder(const Model* model, const Options& options,
                                               const Reporter& reporter);

/// Rejects a recipe that the lowering and the backend cannot honour between them.
Lowering lower_for(const runtime::Backend& backend, const std::shared_ptr<Calibrator>& calibrator,
                   const Options& options, const Reporter& reporter, Use use);
/// With a calibrator of its own.
Lowering lower_for(const runtime::Backend& backend, const Model& model, const Options& options,
                   const Reporter& reporter, Use use, const std::vector<Profile>& profiles = {});

}  // namespace trtdyno::prepare
