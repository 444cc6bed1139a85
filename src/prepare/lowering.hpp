#pragma once

#include "prepare/calibrator.hpp"
#include "prepare/precision_route.hpp"

namespace trtdyno::prepare {

struct Lowered {
  Model model;
  Precision precision;
  /// For a builder that quantises by itself.
  precision::Ranges ranges;
};

/// A plan, with the graph that it is for.
struct PlannedGraph {
  std::shared_ptr<const graph::Graph> graph;
  precision::Plan plan;
  std::string calibration_method;
  std::optional<std::size_t> calibration_samples;
};

/// The model's way, up to the builder: passes, statistics, a plan, and applying it.
class Lowering {
 public:
  /// Both reject what cannot work, and do nothing slow.
  Lowering(const Model& model, const Options& options,
           const std::optional<runtime::Capabilities>& can, const Reporter& reporter);
  /// For one of several precisions of the calibrator's model.
  Lowering(std::shared_ptr<Calibrator> calibrator, const Options& options,
           const std::optional<runtime::Capabilities>& can, Reporter reporter);

  /// The recipe for the backend.
  const Recipe& rest() const { return route_.rest; }
  std::optional<Preprocessing> preprocessing() const;
  /// All that the result depends on besides the model and the recipe.
  std::string fingerprint() const;

  /// All the steps, and then a check of the outputs.
  Lowered run() const;

  /// The steps apart, for a caller that edits the plan. The graph is null if it is to stay as it
  /// is.
  PlannedGraph plan() const;
  /// May be called from several threads at once.
  Lowered apply(const PlannedGraph& planned) const;

 private:
  bool uses_samples() const { return route_.method == "graph" || route_.calibrates; }
  void check_outputs(const Model& converted, Conversion& report) const;

  std::shared_ptr<Calibrator> calibrator_;
  Recipe recipe_;
  Reporter reporter_;
  PrecisionRoute route_;
};

/// Warns of invented ranges, and of a conversion whose outputs did not match.
void warn_of_precision(const Precision& precision, const Reporter& reporter);

}  // namespace trtdyno::prepare
