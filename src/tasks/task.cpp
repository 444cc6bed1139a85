#include "tasks/task.hpp"

#include <deque>
#include <future>

#include "core/clock.hpp"
#include "trtdyno/error.hpp"

namespace trtdyno::tasks {
namespace {

/// Lets a task read one batch's outputs while the model runs the next.
class InBackground final : public Task {
 public:
  explicit InBackground(Task& task) : task_(task) {}

  void add(const data::Batch& batch, const TensorMap& outputs) override {
    finish();
    task_.add(batch, outputs);
  }

  void take(const data::Batch& batch, TensorMap& outputs) override {
    finish();
    std::swap(outputs, outputs_);
    batch_ = {.samples = batch.samples, .rows = batch.rows, .geometry = batch.geometry};
    adding_ = std::async(std::launch::async, [this] { task_.add(batch_, outputs_); });
  }

  void finish() {
    if (adding_.valid()) adding_.get();
  }

 private:
  Task& task_;
  data::Batch batch_;
  TensorMap outputs_;
  /// It is last, since its end waits for the thread that reads the others.
  std::future<void> adding_;
};

void run_each(const data::BatchSource& source, const std::vector<Evaluation>& evaluations,
              const std::string& stage, const Reporter& reporter, std::size_t batches_at_once) {
  constexpr std::chrono::milliseconds kProgressPeriod{100};
  Nanos reported{};
  std::size_t done = 0;
  const auto run = [&](std::size_t feed, std::span<const data::Batch> batches) {
    for (const Evaluation& one : evaluations) {
      if (one.feed == feed) one.runner(batches, *one.task);
    }
    if (feed != 0) return;
    for (const data::Batch& batch : batches) done += batch.samples.size();
    if (now() - reported < kProgressPeriod) return;
    reported = now();
    reporter.progress({stage, evaluations.front().task->status(),
                       static_cast<double>(done) / static_cast<double>(source.samples)});
  };

  std::map<std::size_t, std::vector<data::Batch>> waiting;
  source.for_each([&](std::size_t feed, const data::Batch& batch) {
    if (batches_at_once == 1) {
      run(feed, {&batch, 1});
      return;
    }
    waiting[feed].push_back(batch);
    if (waiting[feed].size() == batches_at_once) run(feed, waiting.extract(feed).mapped());
  });
  for (const auto& [feed, batches] : waiting) run(feed, batches);
}

}  // namespace

void run_batches(const data::BatchSource& source, std::vector<Evaluation> evaluations,
                 const std::string& stage, const Reporter& reporter, std::size_t batches_at_once) {
  std::deque<InBackground> in_background;
  for (Evaluation& one : evaluations) {
    if (one.task->adds_in_background()) one.task = &in_background.emplace_back(*one.task);
  }
  try {
    run_each(source, evaluations, stage, reporter, batches_at_once);
  } catch (const Cancelled&) {
    std::ranges::for_each(in_background, &InBackground::finish);
    throw;
  }
  std::ranges::for_each(in_background, &InBackground::finish);
}

}  // namespace trtdyno::tasks
