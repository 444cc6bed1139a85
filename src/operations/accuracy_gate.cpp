#include "operations/accuracy_gate.hpp"

#include "core/hash.hpp"
#include "core/json_reading.hpp"
#include "core/text_file.hpp"
#include "operations/timed_engine.hpp"
#include "result/document.hpp"
#include "result/metrics.hpp"
#include "result/reading.hpp"

namespace trtdyno::operations {
namespace {

/// The results that have a score. A classifier's may have only its `accuracy`.
std::vector<Result> read_scored(const fs::path& file) {
  const std::string text = read_text_file(file);
  return read_or_reject(
      "--baseline: cannot use " + quote(file.string()),
      "Give a file that `trtdyno eval --json` wrote", [&] {
        std::vector<Result> results = result::decode_report(parse_json(text)).results;
        for (Result& result : results) {
          if (const auto& found = result.accuracy; found && !result.task && found->count > 0)
            result.task = {.metric = "accuracy",
                           .value = static_cast<double>(found->top1_correct) /
                                    static_cast<double>(found->count),
                           .count = found->count,
                           .skipped = found->skipped};
        }
        std::erase_if(results, [](const Result& result) {
          return !result.task || result.status != Status::ok;
        });
        if (results.empty()) reject("it holds no finished evaluation");
        return results;
      });
}

}  // namespace

std::string hash_of_samples(const Names& names) {
  return content_hash({as_bytes(join(names, "\n"))});
}

AccuracyGateCheck::AccuracyGateCheck(const EvaluateOptions& options, const Names& names,
                                     const std::string& metric, const Names& samples)
    : max_drop_(options.max_drop), file_(options.baseline) {
  if (!max_drop_ && !file_.empty())
    reject("--baseline needs --max-drop, with the points that a model may lose");
  if (!max_drop_) return;
  if (!(*max_drop_ >= 0)) reject("--max-drop cannot be negative");
  if (file_.empty() && names.size() < 2)
    reject(
        "--max-drop needs something to hold the model to; give another model before it, or "
        "--baseline");
  if (file_.empty()) return;

  const std::vector<Result> stored = read_scored(file_);
  for (const std::string& id : distinct_ids(names)) {
    const auto same =
        stored.size() == 1 ? stored.begin() : std::ranges::find(stored, id, &Result::id);
    if (same == stored.end())
      reject(
          "--baseline: {} has several results, and none for {}; give a file with one, or the same "
          "--name",
          quote(file_.string()), quote(id));
    const TaskResult old = same->task.value_or(TaskResult{});
    if (old.metric != metric)
      reject("--baseline: {} is of {}, and this is of {}", quote(file_.string()),
             printable(old.metric), metric);
    const bool is_same = old.samples_hash.empty() ? old.count + old.skipped.size() == samples.size()
                                                  : old.samples_hash == hash_of_samples(samples);
    if (!samples.empty() && !is_same)
      reject(
          "--baseline: {} is of other samples; give the same --data and --samples, or make it "
          "again",
          quote(file_.string()));
    baselines_.push_back(*same);
  }
}

void AccuracyGateCheck::add_to(Report& report, const Reporter& reporter) const {
  if (!max_drop_) return;
  const double budget = *max_drop_;
  AccuracyGate& gate = report.accuracy_gate.emplace(AccuracyGate{budget, file_.string()});
  for (std::size_t at = file_.empty() ? 1 : 0; at < report.results.size(); ++at) {
    const Result& baseline = file_.empty() ? report.results.front() : baselines_[at];
    const TaskResult old = baseline.task.value_or(TaskResult{});
    const TaskResult own = report.results[at].task.value_or(TaskResult{});
    DropCheck check{report.results[at].id, baseline.id,
                    result::drop_of(own.metric, own.value - old.value)};
    check.passed =
        check.drop <= budget && own.count == old.count && report.results[at].status == Status::ok;
    if (own.count != old.count && report.results[at].status == Status::ok)
      reporter.warn(
          "baseline-of-other-samples",
          "the baseline is of {baseline} samples, and this is of {samples}, so the gate fails",
          fmt::arg("baseline", old.count), fmt::arg("samples", own.count));
    reporter.add_to(report.results[at]);
    if (const auto ends =
            file_.empty() ? result::drop_interval(report.task_comparisons[at - 1]) : std::nullopt)
      check.vouched = result::vouches(*ends, budget, own);
    gate.checks.push_back(check);
  }
  gate.passed = std::ranges::all_of(gate.checks, &DropCheck::passed);
}

}  // namespace trtdyno::operations
