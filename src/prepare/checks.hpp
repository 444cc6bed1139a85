#pragma once

#include "graph/onnx_model.hpp"
#include "trtdyno/options.hpp"

// What can be refused before any backend starts.
namespace trtdyno::prepare {

/// Rejects a recipe that no backend could honour for `model`, which may be null.
void check_recipe(const Options& options, const graph::OnnxModel* model);

/// Rejects options that contradict each other, and a cache that can be neither read nor written.
void check_calibration(const CalibrationOptions& options);

/// Rejects build options, for the engine that `label` names.
void require_no_recipe(const Options& options, const std::string& label);

void check_rewrite(const Recipe& recipe);

}  // namespace trtdyno::prepare
