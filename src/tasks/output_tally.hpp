#pragma once

#include "tasks/channels.hpp"
#include "tasks/damage.hpp"
#include "tasks/scores.hpp"
#include "tasks/tally.hpp"

namespace trtdyno::tasks {

/// One batch's values of an output, on both sides.
struct OutputPair {
  Tensor actual;
  Tensor expected;
  Padding padding;
  /// The number of its first sample, how many it has, and of how many rows.
  std::size_t first_sample;
  std::size_t samples;
  std::size_t rows;
};

/// All that is kept of one output.
class OutputTally {
 public:
  /// `lead` are the reference's first values, which tell what kind of tensor it is.
  OutputTally(std::string name, const std::vector<const Tensor*>& lead,
              std::optional<Tolerance> tolerance);

  /// The shapes are equal.
  void add(const OutputPair& pair);

  /// As a whole, and then for each group of channels, each with the number of its worst sample.
  std::vector<std::pair<Difference, std::size_t>> finish(Limits limits) const;
  double rms_error() const { return parts_.front().elements.rms_error(); }

 private:
  struct Part {
    Tally elements;
    DamageTally damage;
  };
  std::pair<Difference, std::size_t> finish(const Part& part,
                                            const std::vector<std::int64_t>& members,
                                            const Limits& limits) const;

  std::string name_;
  bool has_tolerance_;
  bool exact_;
  bool probabilities_;
  ChannelGroups groups_;
  /// The whole, and then the groups.
  std::vector<Part> parts_;
  /// Along the groups' axis. Empty if there is none, or its extent varies.
  std::vector<Moments> channels_;
  Agreement agreement_;
};

}  // namespace trtdyno::tasks
