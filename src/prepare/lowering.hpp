#pragma once

#include "prepare/calibrator.hpp"
#include "prepare/precision_route.hpp"

namespace trtdyno::prepare {

struct Lowered {
  Model model;
  Precision precision;
  /// For a builder that quantises by itself.
  precision::Ranges ranges;
  /// For a builder that chooses types by itself: the values that must stay in FP32, each with its
  /// node's name.
  std::map<std::string, std::string> in_fp32;
  /// The values that no longer are what the source has under their names.
  Names rescaled;
  std::vector<Rewrite> rewrites;
};

/// What the caller does with the result.
enum class Use {
  deliver,   ///< A failed check throws CheckFailed.
  time,      ///< It is a warning.
  score,     ///< The same, and a CPU rounds 16-bit values as a GPU does.
  judge,     ///< As for scoring, but the verdict is the caller's own.
  stand_in,  ///< As trtexec: a builder gets only its flags, and nothing is checked.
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
  /// Rejects what cannot work, and does nothing slow. One calibrator serves several precisions.
  Lowering(std::shared_ptr<Calibrator> calibrator, const Options& options,
           const std::optional<runtime::Capabilities>& can, Reporter reporter, Use use);

  /// The recipe for the backend.
  Recipe rest() const;
  std::optional<Preprocessing> preprocessing() const;
  /// All that the result depends on besides the model and the recipe.
  std::string fingerprint() const;

  const std::shared_ptr<Calibrator>& calibrator() const { return calibrator_; }
  Use use() const { return use_; }
  /// Whether the result has a lower precision whose outputs are to be checked.
  bool is_checked() const;
  /// All the steps, with a check of the outputs. Nodes that fail it keep a wider type.
  Lowered convert() const;
  /// The same, and then what only this backend needs: other outputs, no FP64, a GPU's rounding.
  Lowered run() const;

  /// The steps apart, for a caller that edits the plan. The graph is null if it is to stay as it
  /// is.
  PlannedGraph plan() const;
  /// May be called from several threads at once.
  Lowered apply(const PlannedGraph& planned) const;

 private:
  bool uses_samples() const {
    return route_.method == "graph" || route_.calibrates || route_.builder_half != nullptr;
  }
  bool rounds_on_cpu() const;
  PlannedGraph plan_for(precision::Request request) const;
  void refuse_int8_convolutions(const graph::Graph& graph, const precision::Request& request) const;
  graph::Graph finish(graph::Graph graph, std::vector<Rewrite>& rewrites) const;

  Lowered apply(const PlannedGraph& planned, const std::optional<OutputCheck>& check) const;
  Model for_backend(const Model& model) const;

  std::shared_ptr<Calibrator> calibrator_;
  Recipe recipe_;
  Reporter reporter_;
  std::optional<runtime::Capabilities> can_;
  Use use_;
  PrecisionRoute route_;
};

}  // namespace trtdyno::prepare
