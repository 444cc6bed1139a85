#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/result/interval.hpp"

namespace trtdyno {

/// The figures for the whole board are absent where its rule for a total is not known.
struct Energy {
  std::string source;  ///< "nvml-counter", "nvml-power", "sysfs" or "tegrastats".
  std::string rule;
  double window_s = 0;
  std::optional<double> mj_per_inference;
  std::optional<Interval> mj_interval;
  std::optional<double> mj_per_sample;
  std::optional<double> above_idle_mj_per_inference;
  std::optional<Interval> above_idle_mj_interval;
  std::optional<double> above_idle_mj_per_sample;
  std::optional<double> mean_w;
  std::optional<Interval> w_interval;
  std::optional<double> stddev_w;
  std::optional<double> idle_w;
  /// The mean of the power readings, against which a counter is checked.
  std::optional<double> sampled_w;
  std::vector<double> samples_w;
  std::map<std::string, double> rails_w;
};

}  // namespace trtdyno
