#include "tasks/channels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/dtype.hpp"

namespace trtdyno::tasks {
namespace {

// A group ends where the next channel's range is this many times narrower.
constexpr double kGap = 16;
// Fewer values than this say little of a channel's range.
constexpr std::size_t kFewestValues = 8;
// And so many must lie in 0..1 for that to be no chance.
constexpr std::size_t kFewestScores = 64;
// A group whose range is less than this share of the whole is below the noise of any arithmetic.
constexpr double kNoise = 1e-6;

struct Channel {
  double range = 0;
  std::size_t values = 0;
  std::size_t zeros = 0;
  double least = INFINITY;

  /// A nearly dead unit is small by accident, and its error is that of its large neighbours.
  bool has_own_scale() const { return values >= kFewestValues && 2 * zeros <= values; }
  bool holds_scores() const {
    return values >= kFewestScores && has_own_scale() && least >= 0 && range <= 1;
  }
};

std::vector<Channel> survey(const std::vector<const Tensor*>& iterations, std::size_t axis) {
  const Shape& first = iterations.front()->shape();
  std::vector<Channel> channels(static_cast<std::size_t>(first[axis]));
  for (const Tensor* tensor : iterations) {
    if (tensor->shape().size() != first.size() || tensor->shape()[axis] != first[axis]) return {};
    const ChannelOf channel_of(tensor->shape(), axis);
    for (std::size_t index = 0; index < tensor->size(); ++index) {
      Channel& channel = channels[channel_of(index)];
      const double magnitude = std::abs(tensor->get(index));
      ++channel.values;
      channel.least = std::min(channel.least, tensor->get(index));
      channel.zeros += magnitude == 0 ? 1 : 0;
      if (std::isfinite(magnitude)) channel.range = std::max(channel.range, magnitude);
    }
  }
  return channels;
}

ChannelGroups group_along(const std::vector<const Tensor*>& iterations, std::size_t axis) {
  const std::vector<Channel> channels = survey(iterations, axis);
  std::vector<std::size_t> order(channels.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t channel) { return channels[channel].range; });
  ChannelGroups groups{.axis = axis, .group_of = std::vector<std::size_t>(channels.size())};
  std::size_t group = 0;
  std::optional<double> last;
  for (const std::size_t index : order) {
    const Channel& channel = channels[index];
    if (!channel.has_own_scale() || channel.range < kNoise * channels[order.front()].range)
      continue;
    if (last && *last > kGap * channel.range) ++group;
    last = channel.range;
    groups.group_of[index] = group;
  }
  // A detector's scores come last, and its boxes may be offsets of about their size.
  if (group == 0 && !channels.empty() && channels.back().holds_scores() &&
      std::ranges::any_of(channels, [](const Channel& channel) { return channel.least < 0; })) {
    for (std::size_t index = 0; index < channels.size(); ++index)
      groups.group_of[index] = channels[index].holds_scores() ? 1 : 0;
    group = 1;
  }
  groups.members.resize(group + 1);
  for (std::size_t index = 0; index < channels.size(); ++index)
    groups.members[groups.group_of[index]].push_back(static_cast<std::int64_t>(index));
  return groups;
}

}  // namespace

ChannelOf::ChannelOf(const Shape& shape, std::size_t axis)
    : count_(static_cast<std::size_t>(shape[axis])),
      inner_(element_count(
          Shape(shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, shape.end()))) {}

std::optional<ChannelGroups> group_channels(const std::vector<const Tensor*>& iterations) {
  const std::size_t rank = iterations.front()->shape().size();
  if (rank < 2) return std::nullopt;
  const Shape& shape = iterations.front()->shape();
  // Rows of a few channels have them last, and channels of many cells second.
  const std::size_t first = rank == 3 && shape[2] < shape[1] ? 2 : 1;
  for (const std::size_t axis : {first, rank - first}) {
    if (ChannelGroups groups = group_along(iterations, axis); groups.members.size() > 1)
      return groups;
  }
  return std::nullopt;
}

}  // namespace trtdyno::tasks
