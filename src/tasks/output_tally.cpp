#include "tasks/output_tally.hpp"

#include <numeric>

#include "core/dtype.hpp"

namespace trtdyno::tasks {
namespace {

/// 8-bit integers are pixels or quantised values.
bool is_exact_type(DType dtype) {
  return dtype == DType::boolean || (!is_floating(dtype) && traits(dtype).bits > 8);
}

/// The first axis of a matrix is the batch, and of an image the second is the channel.
std::size_t usual_channel_axis(const Shape& shape) {
  return shape.size() < 4 || shape.back() == 3 ? shape.size() - 1 : 1;
}

}  // namespace

OutputTally::OutputTally(std::string name, const std::vector<const Tensor*>& lead,
                         std::optional<Tolerance> tolerance)
    : name_(std::move(name)),
      has_tolerance_(tolerance.has_value()),
      exact_(is_exact_type(lead.front()->dtype())),
      probabilities_(
          !exact_ &&
          std::ranges::all_of(lead, [](const Tensor* one) { return holds_probabilities(*one); })),
      parts_{{Tally(tolerance)}} {
  const Shape& shape = lead.front()->shape();
  if (exact_ || probabilities_ || shape.size() < 2) return;
  groups_ = group_channels(lead).value_or(ChannelGroups{.axis = usual_channel_axis(shape)});
  parts_.resize(1 + groups_.members.size());
  channels_.resize(static_cast<std::size_t>(shape[groups_.axis]));
}

void OutputTally::add(const OutputPair& pair) {
  const Shape& shape = pair.expected.shape();
  if (groups_.axis >= shape.size() || std::cmp_not_equal(shape[groups_.axis], channels_.size())) {
    channels_.clear();
    parts_.resize(1);
  }
  const bool by_row = !shape.empty() && std::cmp_equal(shape.front(), pair.rows);
  const std::size_t each = by_row ? pair.expected.size() / pair.rows : pair.expected.size();
  const std::size_t end = by_row ? each * pair.samples : each;
  const ChannelOf channel_of(channels_.empty() ? Shape{1} : shape,
                             channels_.empty() ? 0 : groups_.axis);
  for (std::size_t index = 0; index < end; ++index) {
    const double actual = pair.actual.get(index);
    const double expected = pair.expected.get(index);
    const bool finite = std::isfinite(actual) && std::isfinite(expected);
    // Pooling multiplies padding by zero, which a NaN survives.
    if (finite && pair.padding.covers(index)) continue;
    const std::size_t sample = pair.first_sample + index / each;
    const std::size_t channel = channel_of(index);
    const auto add_to = [&](Part& part) {
      part.elements.add(actual, expected, sample);
      if (exact_ || !finite) return;
      // Hellinger's distance, in which a near tie that tips over is no ruin.
      probabilities_
          ? part.damage.add(std::sqrt(std::abs(actual)), std::sqrt(std::abs(expected)), sample)
          : part.damage.add(actual, expected, sample);
    };
    add_to(parts_.front());
    if (parts_.size() > 1) add_to(parts_[1 + groups_.group_of[channel]]);
    if (finite && !channels_.empty()) channels_[channel].add(actual, expected);
  }
  if (!exact_) agreement_.add(name_, pair.actual, pair.expected, end, pair.padding);
}

std::pair<Difference, std::size_t> OutputTally::finish(const Part& part,
                                                       const std::vector<std::int64_t>& members,
                                                       const Limits& limits) const {
  Difference found = part.elements.finish(name_, exact_, limits);
  std::map<std::int64_t, Moments> channels;
  for (const std::int64_t channel : members)
    channels[channel] = channels_[static_cast<std::size_t>(channel)];
  const std::optional<DamageFound> damage = part.damage.finish(channels, limits);
  if (damage) found.damage = damage->damage;
  if (!damage || !found.problem.empty() || !limits.damage)
    return {found, part.elements.worst_sample()};
  found.problem = damage->problem;
  return {found, damage->worst_sample};
}

std::vector<std::pair<Difference, std::size_t>> OutputTally::finish(Limits limits) const {
  if (has_tolerance_ && limits.damage) limits = {};
  std::vector<std::int64_t> all(channels_.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector found{finish(parts_.front(), all, limits)};
  agreement_.add_to(found.front().first);
  for (std::size_t group = 0; group + 1 < parts_.size(); ++group) {
    Difference& part =
        found.emplace_back(finish(parts_[group + 1], groups_.members[group], limits)).first;
    part.axis = static_cast<std::int64_t>(groups_.axis);
    part.channels = groups_.members[group];
  }
  return found;
}

}  // namespace trtdyno::tasks
