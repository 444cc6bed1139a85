#pragma once

#include <numeric>
#include <vector>

#include "core/clock.hpp"
#include "runtime/session.hpp"

namespace trtdyno::measure {

/// The timings of a series of inferences, in milliseconds.
struct Samples {
  std::vector<double> latency;
  std::vector<double> enqueue;
  std::vector<double> copy_in;
  std::vector<double> compute;
  std::vector<double> copy_out;
  /// The time over which they ran, gaps between them included, but not pauses for statistics.
  Nanos span{};
  /// When each ended.
  std::vector<Nanos> ends;
  /// Of a lockstep round: each engine's own timings.
  std::vector<Samples> members;
  /// Each load's median latency, once there have been several.
  std::vector<double> load_medians;
  /// How far separate processes differ beyond that, as a share.
  double error_between_processes = 0;
  /// Of a paced load: from when a session could take each request until the host saw its end.
  std::vector<double> service;
  /// Requests arrived faster than they were served.
  bool overloaded = false;

  std::size_t size() const { return latency.size(); }

  /// Of a load that keeps the device busy, whose span therefore goes with its latencies.
  void drop_first(std::size_t count) {
    const auto end = static_cast<std::ptrdiff_t>(count);
    const double dropped = std::accumulate(latency.begin(), latency.begin() + end, 0.0);
    span = to_nanos(span * (1 - dropped / std::accumulate(latency.begin(), latency.end(), 0.0)));
    for (auto* series : {&latency, &enqueue, &copy_in, &compute, &copy_out})
      series->erase(series->begin(), series->begin() + end);
    ends.erase(ends.begin(), ends.begin() + end);
    for (Samples& member : members) {
      member.drop_first(count);
      member.span = span;
    }
  }

  /// Notes the median of another load, and takes its timings too if `pooled`.
  void add_load(const Samples& load, bool pooled);

  /// The latency counts from `arrival`.
  void add(const runtime::Timestamps& times, Nanos arrival) {
    latency.push_back(to_ms(times.end - arrival));
    enqueue.push_back(to_ms(times.enqueued - times.submitted));
    copy_in.push_back(to_ms(times.compute_start - times.queued - times.start));
    ends.push_back(times.end);
    compute.push_back(to_ms(times.compute_end - times.compute_start));
    copy_out.push_back(to_ms(times.end - times.compute_end));
  }
};

}  // namespace trtdyno::measure
