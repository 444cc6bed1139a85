#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/result/interval.hpp"
#include "trtdyno/result/timing.hpp"

namespace trtdyno {

struct LimitRate {
  double percentile = 0;
  double limit_ms = 0;
  /// The highest rate that this limit alone allows; 0 if none does.
  double rate_per_s = 0;
};

/// The highest rate of requests that holds every latency limit.
struct Capacity {
  /// A rate to run at, which lies just below the interval or at its lower end; 0 if none holds.
  double rate_per_s = 0;
  double estimate_per_s = 0;
  Interval interval;
  std::vector<LimitRate> limits;
  /// How long each request kept its stream, from which the rest is worked out.
  std::vector<double> service_ms;
};

/// In the currency of the price, for a machine that is busy at the result's throughput.
struct Cost {
  double price_per_hour = 0;
  double per_million_inferences = 0;
  double per_million_samples = 0;
  std::optional<Interval> inferences_interval;
};

/// A decoder's run, whose whole time is the result's latency.
struct Generation {
  std::int64_t prompt_tokens = 0;
  std::int64_t new_tokens = 0;
  Distribution first_token_ms;
  /// Each run's mean over the later tokens.
  std::optional<Distribution> token_ms;
  /// The same for the engine's own step, without the host's work between steps.
  std::optional<Distribution> step_ms;
  /// Over the whole batch.
  std::optional<double> tokens_per_s;
  std::optional<Interval> tokens_per_s_interval;
  /// Those that were chosen for the batch's first row.
  std::vector<std::int64_t> tokens;
};

/// A model in a server's repository.
struct Serving {
  std::string path;
  int version = 0;
  std::string platform;
  /// 0 for a model that the server cannot batch.
  std::int64_t max_batch_size = 0;
  std::int64_t queue_delay_us = 0;
  int instances = 1;
  /// In requests of one sample that arrive at random.
  std::optional<Capacity> capacity;
};

}  // namespace trtdyno
