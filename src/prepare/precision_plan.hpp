#pragma once

#include "graph/precision/conversion.hpp"
#include "runtime/backend.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::prepare {

/// How a recipe's precision is reached on one backend.
struct PrecisionPlan {
  /// "graph", "builder", or empty if nothing is to change.
  std::string method;
  /// For the graph. Its observations and ranges are still to come.
  graph::Target target;
  bool calibrates = false;
  /// What is left for the backend to do.
  Recipe rest;
};

/// Rejects what is wrong with a recipe's precision whatever the backend. `model` may be null.
void check_precision(const Recipe& recipe, const graph::OnnxModel* model);

/// `can` is empty for a conversion that no backend follows. The precision is not "best".
PrecisionPlan plan_precision(const Options& options, const graph::OnnxModel* model,
                             const std::optional<runtime::Capabilities>& can);

}  // namespace trtdyno::prepare
