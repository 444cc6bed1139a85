#pragma once

#include "accuracy/range_file.hpp"
#include "worker/executor.hpp"
#include "graph/precision/blocks.hpp"
#include "prepare/sample_run.hpp"
#include "tune/space.hpp"

namespace trtdyno::tuning {

/// A variant as ONNX, with real scales.
struct Draft {
  Model model;
  /// What is left for the builder.
  Recipe recipe;
  Precision precision;
};

/// Makes a model's variants, from one sample run and one calibration.
class Workshop {
 public:
  /// Rejects what cannot be tuned, and does nothing slow.
  Workshop(const Model& model, Options options, const worker::Payload& backend,
           Reporter reporter);
  std::string calibration_hash() const;

  /// Calibrates, or takes the ranges that an earlier call left in `folder`.
  void survey(const fs::path& folder);
  const Space& space() const { return space_; }
  const std::vector<graph::Block>& blocks() const { return blocks_; }

  /// May be called from several threads at once.
  Draft make(const Variant& variant) const;
  /// Each region's share of a layer profile. Empty if its layers do not tell their nodes.
  std::vector<double> shares_in(const std::vector<LayerTime>& layers) const;

 private:
  prepare::PrecisionPlan plan_for(const std::string& precision) const;
  graph::Target target_for(const std::string& precision) const;
  void calibrate(const fs::path& folder);
  void add_styles(const std::string& narrow);
  void leave_out(const Variant& variant, graph::Target& target) const;

  Model source_;
  Model model_;
  Options options_;
  runtime::Capabilities can_;
  Reporter reporter_;
  prepare::Samples samples_;
  std::vector<graph::Block> blocks_;
  Space space_;
  graph::Target seen_;
  std::map<std::string, accuracy::Calibration> calibrations_;
  /// By 8-bit type, the nodes that a plain conversion quantises.
  std::map<std::string, std::set<std::string>> sites_;
};

}  // namespace trtdyno::tuning
