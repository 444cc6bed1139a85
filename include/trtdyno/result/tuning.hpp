#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/result/interval.hpp"

namespace trtdyno {

/// What a variant loses against FP32 on the same samples.
struct Loss {
  /// In the budget's terms. Absent if the outputs are not finite.
  std::optional<double> value;
  std::optional<Interval> interval;  ///< For a task's own metric.
  std::optional<double> top1_agreement;
  /// Of the outputs, over the root mean square of FP32's.
  std::optional<double> rms_error;
  bool within_budget = false;
};

/// A variant as the search saw it.
struct Trial {
  std::string name;
  std::string error;     ///< Why it failed; empty if it did not.
  std::string baseline;  ///< The trial that it was timed against.
  /// Absent for one that broke the budget on the CPU, and was never built.
  std::optional<double> speedup;
  std::optional<Interval> speedup_interval;
  std::optional<double> latency_ms;
  /// Absent for one that was dropped as far slower.
  std::optional<Loss> loss;
  double wall_s = 0;
};

/// A part of the graph that has one precision.
struct Region {
  /// Its convolutions and products with weights.
  std::vector<std::string> nodes;
  std::size_t group = 0;  ///< Regions that are built alike share it.
  std::string precision;
  std::string reason;
};

/// Variants are named by the ids of their results.
struct Tuning {
  std::string objective;
  /// "top1_points", "ap_points", "miou_points", "spearman_points", "psnr_db", "relative_error" or
  /// "custom".
  std::string metric;
  double budget = 0;
  std::string winner;
  std::string best_plain;  ///< The best of one precision within the budget.
  /// The whole interval of the winner's loss lies within the budget. Absent if it has none.
  std::optional<bool> vouched;
  std::size_t search_samples = 0;
  std::size_t held_out_samples = 0;
  std::size_t builds = 0;
  double wall_s = 0;
  std::map<std::string, Loss> held_out;
  /// The variants that no other beats in latency, energy and loss at once.
  std::vector<std::string> front;
  std::vector<Region> regions;
  std::vector<Trial> trials;
  /// What was asked for in place of a budget.
  std::optional<double> min_speedup;
  /// With it, whether the winner is that fast.
  std::optional<bool> fast_enough;
};

}  // namespace trtdyno
