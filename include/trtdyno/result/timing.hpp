#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/result/interval.hpp"

namespace trtdyno {

/// Statistics of a series of timings, in milliseconds.
struct Distribution {
  std::size_t count = 0;
  double min = 0;
  double mean = 0;
  double median = 0;
  double p90 = 0;
  double p95 = 0;
  double p99 = 0;
  double max = 0;
  std::optional<double> stddev;             ///< Absent for a single timing.
  std::optional<Interval> median_interval;  ///< Absent when there are too few timings.
  bool converged = false;                   ///< The interval is as narrow as was asked.
  std::vector<double> samples;              ///< In the order of measuring.
};

struct Throughput {
  double inferences_per_s = 0;
  double samples_per_s = 0;
};

/// How the inferences were issued. Timings from different modes are not comparable.
struct Mode {
  std::string load = "serial";  ///< Or "pipelined", "paced", "lockstep" or "generating".
  bool copies = false;
  bool cuda_graph = false;
  bool flush_l2 = false;
  int streams = 1;
  std::optional<double> rate_per_s;
  bool poisson = false;
  /// Under a paced load: requests arrived faster than they were served.
  bool overloaded = false;
};

/// Where the wall-clock time went, in milliseconds.
struct WallTimes {
  std::optional<double> build;
  std::optional<double> load;
  std::optional<double> warmup;
  std::optional<double> measure;
};

/// One layer's time in the profiling pass.
struct LayerTime {
  std::string name;
  std::vector<std::string> onnx_nodes;
  double mean_ms = 0;
  double median_ms = 0;
  std::optional<Interval> median_interval_ms;
  double share = 0;  ///< Of the sum of all layers' means, from 0 to 1.
  /// Where the profile itself tells them, as ONNX Runtime's does.
  std::string type;
  std::string precision;
};

struct LimitCheck {
  double percentile = 0;
  double limit_ms = 0;
  double value_ms = 0;
  std::optional<double> upper_bound_ms;  ///< Absent when there are too few timings.
  bool met = false;
};

}  // namespace trtdyno
