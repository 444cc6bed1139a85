#pragma once

#include <atomic>

#include "tasks/task.hpp"
#include "trtdyno/tune.hpp"
#include "tune/variant_maker.hpp"
#include "worker/pool.hpp"

namespace trtdyno::tuning {

/// A variant that is ready to run.
struct BuiltVariant {
  ConvertedVariant converted;
  /// Its engine or, for ONNX Runtime, its ONNX.
  Model runnable;
};

/// The workers, and what they can be asked. It may be used from several threads at once.
class Workers {
 public:
  /// Rejects workers whose backends differ, and an objective that they cannot measure.
  Workers(const Options& options, const InputOptions& inputs, Profile shape_ranges,
          const TuneOptions& tune, Reporter reporter);

  const BackendIdentity& backend() const { return backend_; }
  const worker::Payload& features() const { return features_; }
  /// How many trials may be under way without disturbing a timing.
  std::size_t lanes() const { return runners_.size() + (builders_ ? builders_->size() : 0); }
  std::size_t builds() const { return builds_; }

  BuiltVariant build(ConvertedVariant converted);
  /// Calls `work` with a GPU to itself.
  void with_runner(const std::function<void(worker::Executor&)>& work) {
    runners_.with_worker(reporter_, work);
  }

  Result bench(worker::Executor& runner, const Model& model, const MeasureOptions& measure) const;
  /// By the objective. The report has both results and one comparison.
  Report race(worker::Executor& runner, const Model& baseline, const Model& candidate,
              Seconds most) const;
  /// The worker and the model must outlive it.
  tasks::Runner runner_for(worker::Executor& runner, const Model& model) const;

 private:
  worker::Parameters parameters_for(worker::Operation operation) const;
  void describe_workers();

  Options options_;
  Profile shape_ranges_;
  std::string objective_;
  Reporter reporter_;
  worker::Pool runners_;
  std::optional<worker::Pool> builders_;
  std::optional<ScratchFolder> scratch_;
  BackendIdentity backend_;
  worker::Payload features_;
  std::atomic<std::size_t> builds_ = 0;
};

}  // namespace trtdyno::tuning
