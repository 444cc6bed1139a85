#pragma once

#include <memory>
#include <vector>

#include "measure/schedule.hpp"
#include "prepare/prepare.hpp"
#include "trtdyno/options/compare.hpp"

namespace trtdyno::operations {

/// Builds or loads a model, once its backend is known to honour `measure`.
prepare::Prepared prepare_for(const Model& model, const Options& options,
                              const MeasureOptions& measure, const Reporter& reporter);

/// The `tensors`' types and shapes, in the engine's `order`.
std::vector<TensorInfo> infos_of(const std::vector<TensorInfo>& order, const TensorMap& tensors);

/// Rejects options that the backend cannot honour, and energy where no sensor works.
void check_backend(const runtime::Backend& backend, const MeasureOptions& options);

/// Rejects what would fail in a job for a reason that is known before any backend starts.
void check_job(const Job& job);

/// An engine with its inputs and open sessions, ready to be timed.
class TimedEngine {
 public:
  /// Runs each session's first inference, which counts as loading. `in_company` is for a engine
  /// whose session will run at the same time as another's.
  TimedEngine(prepare::Prepared prepared, const MeasureOptions& options, Reporter reporter,
              bool in_company = false);

  measure::Sessions sessions() const;
  /// Serial, pipelined or paced, as the options say. It lasts until renew().
  measure::Schedule& schedule();
  /// Opens fresh sessions, on a fresh load where the backend needs that.
  void renew();
  /// This must stay where it is while they are in use.
  measure::Loads loads();
  /// Warms up and measures on its own schedule and loads.
  measure::Samples take_samples(const MeasureOptions& options, const Reporter& reporter);
  /// For a paced load, before its schedule is made.
  void set_rate(double per_s) {
    options_.rate_per_s = per_s;
    if (result_.mode) result_.mode->rate_per_s = per_s;
  }
  /// Which of several runs this is, each of which gets its own arrivals.
  void set_repeat(std::size_t number) { arrivals_ = number << 32U; }
  const runtime::Capabilities& capabilities() const { return capabilities_; }
  const Reporter& reporter() const { return reporter_; }

  /// So far, what ran and how.
  Result& result() { return result_; }
  /// Adds the statistics of `samples`, if there are any, and the layers' times if they were asked
  /// for. It closes the sessions. `to_target` is false if the run did not aim at a precise median.
  Result finish(measure::Samples samples, bool to_target = true);

 private:
  void open_sessions(const runtime::Engine& engine);

  prepare::Prepared prepared_;
  runtime::Capabilities capabilities_;
  MeasureOptions options_;
  Reporter reporter_;
  bool in_company_;
  std::shared_ptr<void> kernels_;
  /// Never empty.
  std::shared_ptr<const std::vector<TensorMap>> inputs_;
  Result result_;
  std::vector<std::unique_ptr<runtime::Session>> sessions_;
  std::unique_ptr<measure::Schedule> schedule_;
  std::uint64_t arrivals_ = 0;
};

/// One engine for each job, with results that have the jobs' names and distinct ids.
std::vector<TimedEngine> open_timed_engines(const std::vector<Job>& jobs, bool in_company);

/// `names`, with "#2" and so on after those that repeat an earlier one.
Names distinct_ids(const Names& names);

}  // namespace trtdyno::operations
