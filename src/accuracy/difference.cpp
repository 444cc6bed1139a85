#include "accuracy/difference.hpp"

#include <array>
#include <cmath>

#include "accuracy/channels.hpp"
#include "accuracy/top_k.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"

namespace trtdyno::accuracy {
namespace {

constexpr std::size_t kTop = 5;

class Tally {
 public:
  void add(double actual, double expected) {
    ++found_.count;
    found_.nan_count += std::isnan(actual) ? 1U : 0U;
    found_.inf_count += std::isinf(actual) ? 1U : 0U;
    found_.reference_nan_count += std::isnan(expected) ? 1U : 0U;
    found_.reference_inf_count += std::isinf(expected) ? 1U : 0U;
    if (std::isfinite(expected))
      found_.reference_max = std::max(found_.reference_max, std::abs(expected));
    if (!std::isfinite(actual) || !std::isfinite(expected)) {
      unmatched_ += actual == expected ? 0 : 1;
      return;
    }
    ++finite_;
    unequal_ += actual == expected ? 0 : 1;
    largest_ = std::max(largest_, std::abs(actual - expected));
    sum_ += std::abs(actual - expected);
    product_ += actual * expected;
    actual_squares_ += actual * actual;
    expected_squares_ += expected * expected;
  }

  /// `exact` is for indices and flags, whose distance means nothing.
  Difference finish(const std::string& name, bool exact, const Limits& limits) const {
    Difference found = found_;
    found.name = name;
    if (finite_ > 0) {
      found.max_error = largest_;
      found.mean_error = sum_ / finite_;
      // Against all zeros, the error has no scale but its own.
      found.relative_error = exact ? unequal_ / finite_
                                   : largest_ / (found.reference_max > 0 ? found.reference_max : 1);
    }
    if (!exact && expected_squares_ > 0)
      found.cosine = actual_squares_ > 0 ? std::min(1.0, product_ / (std::sqrt(actual_squares_) *
                                                                     std::sqrt(expected_squares_)))
                                         : 0;
    found.problem = problem_of(found, exact, limits);
    return found;
  }

 private:
  std::string problem_of(const Difference& found, bool exact, const Limits& limits) const {
    if (unmatched_ > 0) {
      const std::size_t theirs = found.reference_nan_count + found.reference_inf_count;
      return fmt::format("{} NaN and {} infinite{}", found.nan_count, found.inf_count,
                         theirs == 0
                             ? ""
                             : fmt::format(", and the reference has {} and {}",
                                           found.reference_nan_count, found.reference_inf_count));
    }
    if (const double error = found.relative_error.value_or(0); error > limits.max_relative_error)
      return fmt::format("{}% {}", format_number(100 * error, 3),
                         exact ? "of the elements differ" : "error");
    return found.cosine.value_or(1) < limits.min_cosine ? "the cosine is too low" : "";
  }

  Difference found_;
  double finite_ = 0;
  double unequal_ = 0;
  double unmatched_ = 0;
  double largest_ = 0;
  double sum_ = 0;
  double product_ = 0;
  double actual_squares_ = 0;
  double expected_squares_ = 0;
};

using Pairs = std::vector<std::pair<const Tensor*, const Tensor*>>;

std::vector<double> row_of(const Tensor& tensor, std::size_t start, std::size_t size) {
  std::vector<double> row(size);
  for (std::size_t index = 0; index < size; ++index) row[index] = tensor.get(start + index);
  return row;
}

/// Scores lie along the last axis that is longer than 1, in a tensor that has no more than a batch
/// and a sequence besides.
void add_agreement(Difference& found, const Pairs& pairs) {
  double rows = 0;
  double same = 0;
  double shared = 0;
  for (const auto& [actual, expected] : pairs) {
    Shape shape = expected->shape();
    while (!shape.empty() && shape.back() == 1) shape.pop_back();
    if (shape.size() < 2 || shape.size() > 3) return;
    const auto size = static_cast<std::size_t>(shape.back());
    for (std::size_t start = 0; start < expected->size(); start += size) {
      const auto ours = best_of(row_of(*actual, start, size), kTop);
      const auto theirs = best_of(row_of(*expected, start, size), kTop);
      ++rows;
      same += ours.front() == theirs.front() ? 1 : 0;
      shared += static_cast<double>(std::ranges::count_if(
                    ours, [&](std::int64_t place) { return holds(theirs, place); })) /
                static_cast<double>(ours.size());
    }
  }
  if (rows == 0) return;
  found.top1_agreement = same / rows;
  found.top5_agreement = shared / rows;
}

void add_groups(std::vector<Difference>& found, const Pairs& pairs, const Limits& limits) {
  std::vector<const Tensor*> expected;
  for (const auto& pair : pairs) expected.push_back(pair.second);
  const std::optional<ChannelGroups> groups = group_channels(expected);
  if (!groups) return;
  std::vector<Tally> tallies(groups->members.size());
  for (const auto& [actual, wanted] : pairs) {
    const ChannelOf channel_of(wanted->shape(), groups->axis);
    for (std::size_t index = 0; index < wanted->size(); ++index)
      tallies[groups->group_of[channel_of(index)]].add(actual->get(index), wanted->get(index));
  }
  for (std::size_t group = 0; group < tallies.size(); ++group) {
    found.push_back(tallies[group].finish(found.front().name, false, limits));
    found.back().axis = static_cast<std::int64_t>(groups->axis);
    found.back().channels = groups->members[group];
  }
}

}  // namespace

std::string_view to_string(Arithmetic arithmetic) {
  constexpr std::array kNames{"fp32", "tf32", "fp16", "bf16", "8-bit"};
  return kNames.at(static_cast<std::size_t>(arithmetic));
}

Arithmetic arithmetic_in(const graph::OnnxModel& model) {
  if (model.quantised()) return Arithmetic::eight_bit;
  if (model.types.contains(DType::bfloat16)) return Arithmetic::bf16;
  return model.types.contains(DType::float16) ? Arithmetic::fp16 : Arithmetic::fp32;
}

Limits limits_for(Arithmetic arithmetic) {
  constexpr auto kLimits = std::to_array<Limits>(
      {{0.001, 0.99999}, {0.02, 0.9999}, {0.05, 0.999}, {0.2, 0.99}, {0.5, 0.95}});
  return kLimits.at(static_cast<std::size_t>(arithmetic));
}

std::vector<Difference> compare_tensor(const std::string& name,
                                       const std::vector<TensorMap>& actual,
                                       const std::vector<TensorMap>& reference,
                                       const Limits& limits) {
  Pairs pairs;
  Tally whole;
  for (std::size_t iteration = 0; iteration < reference.size(); ++iteration) {
    if (!actual[iteration].contains(name))
      return {{.name = name, .problem = "the model has no such output"}};
    const Tensor& ours = actual[iteration].at(name);
    const Tensor& theirs = reference[iteration].at(name);
    if (ours.shape() != theirs.shape())
      return {{.name = name,
               .problem = fmt::format("its shape is {}, not {}", format_shape(ours.shape()),
                                      format_shape(theirs.shape()))}};
    pairs.emplace_back(&ours, &theirs);
    for (std::size_t index = 0; index < ours.size(); ++index)
      whole.add(ours.get(index), theirs.get(index));
  }
  const DType dtype = pairs.front().second->dtype();
  // 8-bit integers are pixels or quantised values.
  const bool exact = dtype == DType::boolean || (!is_floating(dtype) && traits(dtype).bits > 8);
  std::vector found{whole.finish(name, exact, limits)};
  if (exact) return found;
  if (found.front().nan_count + found.front().reference_nan_count == 0)
    add_agreement(found.front(), pairs);
  add_groups(found, pairs, limits);
  return found;
}

}  // namespace trtdyno::accuracy
