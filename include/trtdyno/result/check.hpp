#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace trtdyno {

/// How a tensor, or some of its channels, differs from the reference.
struct Difference {
  std::string name;
  std::optional<std::int64_t> axis;
  std::vector<std::int64_t> channels;
  std::size_t count = 0;
  /// Over the elements that are finite on both sides; absent if there are none.
  std::optional<double> max_error;
  std::optional<double> mean_error;
  /// `max_error` over `reference_max`. For integers, the share of the elements that differ.
  std::optional<double> relative_error;
  std::optional<double> cosine;
  double reference_max = 0;  ///< The largest finite magnitude.
  std::size_t nan_count = 0;
  std::size_t inf_count = 0;
  std::size_t reference_nan_count = 0;
  std::size_t reference_inf_count = 0;
  /// For rows of scores: how often the best is the same, and how many of the best five are.
  std::optional<double> top1_agreement;
  std::optional<double> top5_agreement;
  /// Why it is a mismatch; empty if it is none.
  std::string problem;
};

/// A tensor that is wrong although what it is computed from is right.
struct WrongLayer {
  std::string node;
  std::string op_type;
  Difference tensor;
};

struct OutputCheck {
  bool passed = false;
  std::string reference;
  std::string precision;  ///< The one that the default limits are for.
  double max_relative_error = 0;
  double min_cosine = 0;
  std::size_t iterations = 0;
  std::vector<Difference> outputs;
  std::optional<WrongLayer> first_wrong;
};

}  // namespace trtdyno
