#pragma once

#include "precision/plan.hpp"
#include "runtime/backend.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::prepare {

/// How a recipe's precision is reached on one backend.
struct PrecisionRoute {
  /// "graph", "builder", or empty if nothing is to change.
  std::string method;
  /// For the graph.
  precision::Request request;
  bool calibrates = false;
  /// The 16-bit type that a weakly typed builder may choose for any layer that is not pinned.
  const precision::NumberFormat* builder_half = nullptr;
  /// What is left for the backend to do.
  Recipe rest;
};

inline bool has_calibration(const CalibrationOptions& options) {
  return !options.data.empty() || !options.cache.empty();
}

/// Whether a backend and its GPU compute in `format`, so that it is worth trying.
bool offers(const runtime::Capabilities& can, const precision::NumberFormat& format);

/// `can` is empty for a conversion that no backend follows. The precision is not "best".
PrecisionRoute route_precision(const Options& options, const graph::OnnxModel* model,
                               const std::optional<runtime::Capabilities>& can);

}  // namespace trtdyno::prepare
