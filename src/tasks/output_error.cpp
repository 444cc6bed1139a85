#include "tasks/output_error.hpp"

#include <array>
#include <cmath>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"
#include "tasks/channels.hpp"
#include "tasks/top_k.hpp"

namespace trtdyno::tasks {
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
      if (std::isfinite(expected)) error_squares_ = INFINITY;
      return;
    }
    ++finite_;
    unequal_ += actual == expected ? 0 : 1;
    largest_ = std::max(largest_, std::abs(actual - expected));
    sum_ += std::abs(actual - expected);
    error_squares_ += (actual - expected) * (actual - expected);
    product_ += actual * expected;
    actual_squares_ += actual * actual;
    expected_squares_ += expected * expected;
  }

  double rms_error() const {
    return std::sqrt(error_squares_ / (expected_squares_ + std::numeric_limits<double>::min()));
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
  double error_squares_ = 0;
  double product_ = 0;
  double actual_squares_ = 0;
  double expected_squares_ = 0;
};

std::vector<double> row_of(const Tensor& tensor, std::size_t start, std::size_t size) {
  std::vector<double> row(size);
  for (std::size_t index = 0; index < size; ++index) row[index] = tensor.get(start + index);
  return row;
}

/// How often two rows of scores have the same best one, and how many of the best five.
class Agreement {
 public:
  /// Scores lie along the last axis that is longer than 1, in a tensor that has no more than a
  /// batch and a sequence besides.
  void add(const Tensor& actual, const Tensor& expected) {
    Shape shape = expected.shape();
    while (!shape.empty() && shape.back() == 1) shape.pop_back();
    has_rows_ = has_rows_ && (shape.size() == 2 || shape.size() == 3);
    for (std::size_t start = 0; has_rows_ && start < expected.size();) {
      const auto size = static_cast<std::size_t>(shape.back());
      const auto ours = best_of(row_of(actual, start, size), kTop);
      const auto theirs = best_of(row_of(expected, start, size), kTop);
      start += size;
      ++rows_;
      same_ += ours.front() == theirs.front() ? 1 : 0;
      shared_ += static_cast<double>(std::ranges::count_if(
                     ours, [&](std::int64_t place) { return holds(theirs, place); })) /
                 static_cast<double>(ours.size());
    }
  }

  void add_to(Difference& found) const {
    if (!has_rows_ || rows_ == 0 || found.nan_count + found.reference_nan_count > 0) return;
    found.top1_agreement = same_ / rows_;
    found.top5_agreement = shared_ / rows_;
  }

 private:
  bool has_rows_ = true;
  double rows_ = 0;
  double same_ = 0;
  double shared_ = 0;
};

}  // namespace

class OutputError::Output {
 public:
  Output(std::string name, const std::vector<TensorMap>& reference) : name_(std::move(name)) {
    std::vector<const Tensor*> expected;
    for (const TensorMap& batch : reference) {
      if (!batch.contains(name_))
        reject("the reference has {} in only some of its iterations", quote(name_));
      expected.push_back(&batch.at(name_));
    }
    const DType dtype = expected.front()->dtype();
    // 8-bit integers are pixels or quantised values.
    exact_ = dtype == DType::boolean || (!is_floating(dtype) && traits(dtype).bits > 8);
    if (!exact_) groups_ = group_channels(expected).value_or(ChannelGroups());
    by_group_.resize(groups_.members.size());
  }

  void add(const TensorMap& outputs, const TensorMap& reference) {
    const Tensor& expected = reference.at(name_);
    if (problem_.empty() && !outputs.contains(name_)) problem_ = "the model has no such output";
    if (!problem_.empty()) return;
    const Tensor& actual = outputs.at(name_);
    if (actual.shape() != expected.shape()) {
      problem_ = fmt::format("its shape is {}, not {}", format_shape(actual.shape()),
                             format_shape(expected.shape()));
      return;
    }
    for (std::size_t index = 0; index < actual.size(); ++index)
      whole_.add(actual.get(index), expected.get(index));
    if (!exact_) agreement_.add(actual, expected);
    if (by_group_.empty()) return;
    const ChannelOf channel_of(expected.shape(), groups_.axis);
    for (std::size_t index = 0; index < actual.size(); ++index)
      by_group_[groups_.group_of[channel_of(index)]].add(actual.get(index), expected.get(index));
  }

  void add_to(std::vector<Difference>& found, const Limits& limits) const {
    if (!problem_.empty()) {
      found.push_back({.name = name_, .problem = problem_});
      return;
    }
    agreement_.add_to(found.emplace_back(whole_.finish(name_, exact_, limits)));
    for (std::size_t group = 0; group < by_group_.size(); ++group) {
      found.push_back(by_group_[group].finish(name_, false, limits));
      found.back().axis = static_cast<std::int64_t>(groups_.axis);
      found.back().channels = groups_.members[group];
    }
  }

  double rms_error() const { return problem_.empty() ? whole_.rms_error() : INFINITY; }

 private:
  std::string name_;
  bool exact_;
  std::string problem_;
  Tally whole_;
  Agreement agreement_;
  ChannelGroups groups_;
  std::vector<Tally> by_group_;
};

Limits limits_for(precision::Arithmetic arithmetic) {
  constexpr auto kLimits = std::to_array<Limits>(
      {{0.001, 0.99999}, {0.02, 0.9999}, {0.05, 0.999}, {0.2, 0.99}, {0.5, 0.95}});
  return kLimits.at(static_cast<std::size_t>(arithmetic));
}

OutputError::OutputError(const std::vector<TensorMap>& reference) : reference_(reference) {
  for (const std::string& name : keys_of(reference.at(0))) outputs_.emplace_back(name, reference);
}

OutputError::~OutputError() = default;

void OutputError::add(const data::Batch& /*batch*/, const TensorMap& outputs) {
  if (next_ == reference_.size()) reject("the data changed while they were read; try again");
  for (Output& output : outputs_) output.add(outputs, reference_[next_]);
  ++next_;
}

std::vector<Difference> OutputError::differences(const Limits& limits) const {
  std::vector<Difference> found;
  for (const Output& output : outputs_) output.add_to(found, limits);
  return found;
}

std::optional<double> OutputError::rms_error() const {
  double worst = 0;
  for (const Output& output : outputs_) {
    if (!std::isfinite(output.rms_error())) return std::nullopt;
    worst = std::max(worst, output.rms_error());
  }
  return worst;
}

}  // namespace trtdyno::tasks
