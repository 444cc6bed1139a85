#pragma once

#include <set>

#include "prepare/calibrator.hpp"
#include "tasks/verdict.hpp"
#include "trtdyno/engine.hpp"

namespace trtdyno::prepare {

/// What a source model tells of its outputs, for a comparison and for its verdict.
tasks::ComparisonHints hints_of(const graph::OnnxModel& source);
tasks::Grounds grounds_of(const graph::OnnxModel& source, std::string reference,
                          precision::Arithmetic arithmetic, std::vector<Port> generated);

/// Sets converted graphs against the user's own file, on the calibrator's samples. They run on the
/// CPU, with each value rounded as a GPU would.
class ConversionCheck {
 public:
  ConversionCheck(Calibrator& calibrator, precision::Arithmetic arithmetic,
                  const Reporter& reporter)
      : calibrator_(calibrator), arithmetic_(arithmetic), reporter_(reporter) {}

  /// On all the samples.
  OutputCheck judge(const graph::Graph& converted);

  /// A quick test, with room to spare, on the worst samples of the verdicts so far.
  bool passes_on_worst(const graph::Graph& converted);
  /// The relative mean square error on the same, up to 1.
  double harm_on_worst(const graph::Graph& converted);

 private:
  /// Null if there are none, or if it does not run.
  std::unique_ptr<tasks::OutputError> error_on_worst(const graph::Graph& converted);
  Calibrator& calibrator_;
  precision::Arithmetic arithmetic_;
  const Reporter& reporter_;
  std::set<std::size_t> worst_places_;
  std::vector<data::Batch> worst_;
  std::vector<TensorMap> expected_of_worst_;
};

/// Sets engines against the user's own file, on those of the samples that they take.
class EngineCheck {
 public:
  EngineCheck(std::shared_ptr<Calibrator> calibrator, Reporter reporter)
      : calibrator_(std::move(calibrator)), reporter_(std::move(reporter)) {}

  /// Every engine must take the first one's shapes.
  OutputCheck judge(const Engine& engine, precision::Arithmetic arithmetic);

 private:
  void choose_samples(const std::vector<Port>& inputs);

  std::shared_ptr<Calibrator> calibrator_;
  Reporter reporter_;
  std::optional<Samples> samples_;
  std::vector<data::Batch> batches_;
  tasks::Recorder expected_;
  std::string obstacle_;
};

}  // namespace trtdyno::prepare
