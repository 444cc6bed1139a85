#pragma once

#include <optional>

#include "trtdyno/tensor.hpp"

namespace trtdyno::tasks {

/// Gives an element's place along one axis.
class ChannelOf {
 public:
  ChannelOf(const Shape& shape, std::size_t axis);
  std::size_t operator()(std::size_t index) const { return index / inner_ % count_; }

 private:
  std::size_t count_;
  std::size_t inner_;
};

struct ChannelGroups {
  std::size_t axis = 0;
  /// From the widest range to the narrowest.
  std::vector<std::vector<std::int64_t>> members;
  std::vector<std::size_t> group_of;
};

/// Groups the channels of a tensor that joins unlike things, such as boxes and scores, where an
/// error in the small ones would hide beside the large. Nothing for an ordinary tensor.
std::optional<ChannelGroups> group_channels(const std::vector<const Tensor*>& iterations);

}  // namespace trtdyno::tasks
