#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace trtdyno {

/// Errors that follow a task's loss, each over the spread of the reference's values.
struct Damage {
  /// Of the samples' root mean square errors: the median, and the largest.
  double typical = 0;
  double worst = 0;
  /// The largest of the channels' own.
  double channel = 0;
  /// How far the mean has moved.
  double shift = 0;
  /// How much of the reference's highest peak is never reached.
  double clipping = 0;
};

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
  /// Absent for indices and flags.
  std::optional<Damage> damage;
  std::string worst_sample;
  /// Why the problem need not be the model's; empty if it is.
  std::string doubt;
};

/// A tensor that is wrong although what it is computed from is right.
struct WrongLayer {
  std::string node;
  std::string op_type;
  Difference tensor;
};

struct OutputCheck {
  /// For a match alone.
  bool passed = false;
  std::string reference;
  std::string precision;  ///< The one that the default limits are for.
  /// On the worst element and the cosine, and infinite where those are not judged.
  double max_relative_error = std::numeric_limits<double>::infinity();
  double min_cosine = -std::numeric_limits<double>::infinity();
  std::size_t iterations = 0;
  std::vector<Difference> outputs;
  std::optional<WrongLayer> first_wrong;
  /// "match", "mismatch" or "undecided".
  std::string verdict;
  /// The verdict in a sentence: its figure, its output, and what it rests on.
  std::string summary;
  std::size_t samples = 0;
  /// Some inputs were generated.
  bool generated = false;
  /// Absent where the options set limits of another kind.
  std::optional<Damage> limits;
};

}  // namespace trtdyno
