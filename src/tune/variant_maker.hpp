#pragma once

#include "precision/regions.hpp"
#include "prepare/lowering.hpp"
#include "tune/space.hpp"
#include "tune/tuning_data.hpp"
#include "worker/executor.hpp"

namespace trtdyno::tuning {

/// A variant as ONNX, with real scales.
struct ConvertedVariant {
  Model model;
  /// What is left for the builder.
  Recipe recipe;
  Precision precision;
  std::vector<Rewrite> rewrites;
};

/// Makes a model's variants, each by editing the plan of a plain conversion.
class VariantMaker {
 public:
  /// Rejects what cannot be tuned, and does nothing slow.
  VariantMaker(const Model& model, Options options, const worker::Payload& backend,
               rewrite::Aim aim, const data::Places& calibration_places, Reporter reporter);
  std::string calibration_hash() const;

  /// Calibrates, unless an earlier run left its ranges in `folder`, and plans the plain variants.
  /// `resuming` says that the journal there has trials, which were on these data.
  void plan(const fs::path& folder, bool resuming);
  /// Quantises each region alone, and runs that on the CPU on a few of the data. If that would take
  /// longer than `most`, the noise that calibration estimated stands in.
  void measure_sensitivities(const TuningData& data, Seconds most);
  /// What a sample took in that; nothing if none ran.
  std::optional<Seconds> cpu_time() const { return cpu_time_; }
  /// As written, with a GPU's rounding.
  tasks::Runner run_on_cpu(const Variant& variant) const;

  const Model& model() const { return calibrator_->model(); }
  const Space& space() const { return space_; }
  const std::vector<precision::Block>& blocks() const { return blocks_; }

  /// May be called from several threads at once.
  ConvertedVariant make(const Variant& variant) const;

 private:
  struct Plain {
    prepare::Lowering lowering;
    prepare::PlannedGraph planned;
  };

  bool builds(const precision::NumberFormat& format) const;
  Plain plan_plain(const std::string& precision) const;
  /// Returns whether any region can have the type.
  bool add_styles(const std::string& narrow);
  void edit(precision::Plan& plan, const Variant& variant) const;

  Options options_;
  runtime::Capabilities can_;
  Reporter reporter_;
  std::shared_ptr<prepare::Calibrator> calibrator_;
  std::vector<precision::Block> blocks_;
  Space space_;
  std::optional<Seconds> cpu_time_;
  std::map<std::string, Plain> plains_;
};

}  // namespace trtdyno::tuning
