#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/diagnostic.hpp"
#include "trtdyno/error.hpp"
#include "trtdyno/export.hpp"
#include "trtdyno/result/accuracy.hpp"
#include "trtdyno/result/check.hpp"
#include "trtdyno/result/comparison.hpp"
#include "trtdyno/result/conditions.hpp"
#include "trtdyno/result/energy.hpp"
#include "trtdyno/result/explanation.hpp"
#include "trtdyno/result/identity.hpp"
#include "trtdyno/result/interval.hpp"
#include "trtdyno/result/precision.hpp"
#include "trtdyno/result/preprocessing.hpp"
#include "trtdyno/result/serving.hpp"
#include "trtdyno/result/task.hpp"
#include "trtdyno/result/timing.hpp"
#include "trtdyno/result/tuning.hpp"
#include "trtdyno/tensor.hpp"

// Members are named as the JSON keys are; docs/json.md describes each.
namespace trtdyno {

enum class Status { ok, failed, interrupted };

struct Result {
  std::string id;
  std::string name;
  Status status = Status::ok;
  std::string error;
  ModelIdentity model;
  BackendIdentity backend;
  Precision precision;
  /// The build options that differ from the defaults, by their command-line names.
  std::map<std::string, std::string> recipe;
  /// "hit", "miss" or "bypassed"; empty where no TensorRT engine was built.
  std::string engine_cache;
  std::vector<TensorInfo> inputs;
  std::optional<std::int64_t> batch;
  std::optional<Mode> mode;
  std::optional<std::size_t> warmup_count;
  WallTimes wall_ms;
  std::optional<Distribution> latency_ms;
  /// "enqueue", "copy_in", "compute" and "copy_out", those that were measured.
  std::map<std::string, Distribution> phases_ms;
  std::optional<Throughput> throughput;
  std::vector<LayerTime> layers;
  std::optional<Energy> energy;
  std::optional<Conditions> conditions;
  std::optional<LimitCheck> latency_limit;
  /// Each load's median, where there were several.
  std::vector<double> repeat_medians_ms;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::optional<Preprocessing> preprocessing;
  std::optional<Accuracy> accuracy;
  std::optional<OutputCheck> check;
  /// The notes and the warnings, with their codes.
  std::vector<Diagnostic> diagnostics;
  /// With the shapes that the first inference gave them.
  std::vector<TensorInfo> outputs;
  /// How many different inputs took turns, where there were several.
  std::optional<std::size_t> input_sets;
  std::vector<Rewrite> rewrites;
  std::optional<TaskResult> task;
  std::string tag;
  /// In UTC. Only a result that was read from a document has it.
  std::string time;
  /// The id that it had in each of the documents of a report, if several had it.
  std::string history;
  /// Where there are several; `latency_limit` is then the tightest.
  std::vector<LimitCheck> latency_limits;
  std::optional<Capacity> capacity;
  std::optional<Cost> cost;
  std::optional<Generation> generation;
  std::optional<Explanation> explanation;
  std::vector<Finding> findings;
  std::optional<Serving> serving;
};

/// A model in a lower precision gives other outputs than its source, so it is not delivered.
class TRTDYNO_API CheckFailed : public Error {
 public:
  CheckFailed(const std::string& message, Result result)
      : Error(message), result_(std::make_shared<const Result>(std::move(result))) {}
  /// Its `precision.check` has the figures.
  const Result& result() const { return *result_; }

 private:
  std::shared_ptr<const Result> result_;
};

/// The results of several jobs.
struct Report {
  std::vector<Result> results;
  std::optional<Result> round;  ///< Of jobs in lockstep.
  std::vector<Comparison> comparisons;
  std::vector<AccuracyComparison> accuracy_comparisons;
  std::optional<Tuning> tuning;
  std::vector<TaskComparison> task_comparisons;
  std::optional<AccuracyGate> accuracy_gate;
  /// From the first model to the second, of explain().
  std::vector<TimeDifference> time_differences;
};

/// The document that `--json` writes.
TRTDYNO_API std::string to_json(const Result& result);
TRTDYNO_API std::string to_json(const Report& report);
/// The text that the command prints.
TRTDYNO_API std::string to_text(const Result& result);
TRTDYNO_API std::string to_text(const Report& report);

}  // namespace trtdyno
