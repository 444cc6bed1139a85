#pragma once

#include "tasks/output_error.hpp"

namespace trtdyno::tasks {

/// What a verdict rests on, besides the errors.
struct Grounds {
  std::string reference;
  precision::Arithmetic arithmetic{};
  /// The inputs that were generated.
  std::vector<Port> generated;
  /// The outputs that depend on random numbers.
  graph::NodeByValue random;
};

/// The one verdict of `convert`, `build`, `check` and `--precision best`.
OutputCheck judge(const OutputError& error, const Limits& limits, const Grounds& grounds);

/// For a model that could not be run.
OutputCheck unchecked(const std::string& cause);

inline bool is_mismatch(const OutputCheck& check) { return check.verdict == "mismatch"; }

/// The output, or the group of its channels, that the verdict is told by. There must be one.
const Difference& deciding_output(const OutputCheck& check);

}  // namespace trtdyno::tasks
