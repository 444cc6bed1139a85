#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace trtdyno {

using Seconds = std::chrono::duration<double>;

/// A fixed amount of running. With both members set, both are minimums.
struct RunLength {
  std::optional<std::size_t> iterations;
  std::optional<Seconds> time;

  bool operator==(const RunLength&) const = default;
};

struct EnergyOptions {
  /// "nvml", "sysfs" or "tegrastats"; by default the best that gives a real reading.
  std::string source;
  /// The rails whose sum is the total, in place of the board's own rule.
  std::vector<std::string> rails;
  /// The time between readings.
  std::optional<Seconds> interval;

  bool operator==(const EnergyOptions&) const = default;
};

/// A percentile of the latency, copies included, that must stay under a limit.
struct LatencyLimit {
  double percentile = 99;
  Seconds limit{};

  bool operator==(const LatencyLimit&) const = default;
};

struct MeasureOptions {
  /// By default, until the timings are steady.
  RunLength warmup;
  /// By default, until the median's interval is within `target_error`.
  RunLength length;
  /// The interval's wanted reach on either side, as a fraction of the median.
  double target_error = 0.005;
  /// Caps the warm-up and the length that are not fixed; 10 s by default.
  std::optional<Seconds> max_time;
  /// Times from the start of copy-in to the end of copy-out.
  bool copies = false;
  /// By default, on where capture works. True makes a failed capture an error.
  std::optional<bool> cuda_graph;
  /// Adds a separate pass that times each layer.
  bool profile_layers = false;
  /// Keeps this many streams busy at once, with any copies overlapped.
  std::optional<int> streams;
  /// Requests arrive this often, and their waiting counts in the latency.
  std::optional<double> rate_per_s;
  /// They arrive at random, at that mean rate.
  bool poisson = false;
  /// Empties the GPU's L2 cache before each inference.
  bool flush_l2 = false;
  /// Measures power and energy too.
  std::optional<EnergyOptions> energy;
  /// Runs for this long before the warm-up, to bring the device to its working temperature.
  std::optional<Seconds> soak;
  /// Measures over this many fresh loads, and widens the intervals to match.
  int repeat = 1;
  std::optional<LatencyLimit> latency_limit;
  /// They must hold too.
  std::vector<LatencyLimit> further_limits;
  /// In place of `rate_per_s`, finds the highest rate that holds the limits.
  bool max_rate = false;
  /// Of the machine, in any currency. It gives the cost of a million inferences.
  std::optional<double> price_per_hour;

  bool operator==(const MeasureOptions&) const = default;
};

}  // namespace trtdyno
