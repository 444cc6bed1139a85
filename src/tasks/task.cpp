#include "tasks/task.hpp"

#include "core/clock.hpp"

namespace trtdyno::tasks {

void run_batches(const data::BatchSource& source, const std::vector<Evaluation>& evaluations,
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

}  // namespace trtdyno::tasks
