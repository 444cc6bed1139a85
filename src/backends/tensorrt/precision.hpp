#pragma once

#include <set>
#include <string>

#include "backends/tensorrt/installation.hpp"
#include "graph/onnx_model.hpp"
#include "trtdyno/recipe.hpp"

namespace trtdyno::tensorrt {

/// How a network gets its types.
struct Typing {
  bool strong = false;
  /// The BuilderFlags that allow precisions: those asked for, and those that the model itself uses.
  std::set<std::string> flags;
  /// INT8 with neither Q/DQ nor calibration: every tensor gets an invented range.
  bool dummy_ranges = false;
  /// The BuilderFlag that makes pinned types count.
  std::string constraint_flag;
};

/// Rejects a precision that the release cannot give this model, which is null for an empty network.
Typing choose_typing(const Installation& trt, const Recipe& recipe, const graph::OnnxModel* model,
                     bool dla);

}  // namespace trtdyno::tensorrt
