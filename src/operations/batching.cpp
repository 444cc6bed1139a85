#include "operations/batching.hpp"

#include "core/bytes.hpp"
#include "measure/capacity.hpp"
#include "operations/timed_engine.hpp"
#include "stats/percentile_bound.hpp"
#include "stats/quantile.hpp"
#include "stats/queue.hpp"

namespace trtdyno::operations {
namespace {

using namespace std::chrono_literals;

constexpr Seconds kUsualTimeForSize = 3s;
/// A choice with more instances, larger batches or more delay has to gain this much.
constexpr double kLeastGain = 1.03;

TensorMap repeated(const TensorMap& sample, std::int64_t batch) {
  TensorMap all;
  for (const auto& [name, row] : sample) {
    Shape shape = row.shape();
    if (batch > 1) shape.front() = batch;
    const std::span<std::byte> bytes =
        all.emplace(name, Tensor(row.dtype(), shape)).first->second.bytes();
    for (std::size_t start = 0; start < bytes.size(); start += row.bytes().size())
      copy_bytes(row.bytes(), &bytes[start]);
  }
  return all;
}

/// Up to the size that alone takes most of the limit.
stats::Queue time_sizes(const Engine& engine, const TensorMap& sample, int instances,
                        std::int64_t most, const TritonOptions& options, const Reporter& reporter) {
  const LatencyLimit limit{99, options.p99.value_or(0s)};
  const Nanos time = to_nanos(options.max_time.value_or(kUsualTimeForSize));
  stats::Queue queue{.servers = instances, .poisson = true};
  for (std::int64_t batch = 1;; batch = std::min(2 * batch, most)) {
    // Triton replays no CUDA graph unless its configuration lists every shape.
    const MeasureOptions measure{
        .cuda_graph = false, .streams = instances, .rate_per_s = 1, .latency_limit = limit};
    const TimedEngine timed(
        prepare::with_inputs(engine, {.tensors = repeated(sample, batch)}, reporter.quiet()),
        measure, reporter.quiet());
    const std::vector<double>& times = queue.service_ms[batch] =
        measure::service_times(timed.sessions(),
                               {.poisson = true,
                                .fewest = stats::fewest_for_quantile(0.99),
                                .time = time / 6,
                                .most_time = time},
                               reporter);
    if (batch >= most || stats::median(times) > 500 * limit.limit.count()) return queue;
  }
}

void warn_if_few(const stats::Queue& queue, const Reporter& reporter) {
  const auto& [batch, times] = *std::ranges::min_element(
      queue.service_ms, {}, [](const auto& entry) { return entry.second.size(); });
  if (times.size() < stats::fewest_for_quantile(0.99))
    reporter.warn("few-runs-for-batching",
                  "the batching rests on only {runs} timings at batch {batch}, too few to show "
                  "rare delays; raise --max-time",
                  fmt::arg("runs", times.size()), fmt::arg("batch", batch));
}

}  // namespace

void choose_batching(const Engine& engine, const TensorMap& sample, const TritonOptions& options,
                     Serving& serving, const Reporter& reporter) {
  const LatencyLimit limit{99, options.p99.value_or(0s)};
  stats::Queue best;
  double best_rate = -1;
  for (const int instances : {1, 2}) {
    const stats::Queue measured =
        time_sizes(engine, sample, instances, serving.max_batch_size, options, reporter);
    stats::Queue queue{.servers = instances, .poisson = true};
    for (const auto& size : measured.service_ms) {
      queue.service_ms.insert(size);
      for (const double share : {0.0, 0.05, 0.2}) {
        queue.delay_ms = size.first > 1 ? std::floor(1e6 * share * limit.limit.count()) / 1000 : 0;
        const double rate = stats::highest_rate(queue, limit);
        if (rate <= best_rate * kLeastGain) continue;
        best = queue;
        best_rate = rate;
      }
    }
  }
  warn_if_few(best, reporter);
  serving.max_batch_size = std::min(serving.max_batch_size, best.service_ms.rbegin()->first);
  serving.queue_delay_us = std::llround(1000 * best.delay_ms);
  serving.instances = best.servers;
  serving.capacity = stats::estimate_capacity(
      best, {limit}, prepare::data_of(engine).backend->capabilities().error_between_processes);
}

}  // namespace trtdyno::operations
