#include "tasks/user_metric.hpp"

#include "stats/bootstrap.hpp"

namespace trtdyno::tasks {

SampleInfo describe_sample(const data::Dataset& set, const data::Batch& batch, std::size_t row) {
  return {batch.samples[row], set.name_of(batch.samples[row]),
          row < batch.geometry.size() ? std::optional(batch.geometry[row]) : std::nullopt};
}

void UserMetric::add(const data::Batch& batch, const TensorMap& outputs) {
  std::vector<SampleInfo>& samples = samples_.emplace_back();
  for (std::size_t row = 0; row < batch.samples.size(); ++row)
    samples.push_back(describe_sample(set_, batch, row));
  count_ += samples.size();
  outputs_.push_back(outputs);
  values_.clear();
}

double UserMetric::score(const std::function<bool(std::size_t)>& takes) const {
  SampleList samples;
  std::vector<TensorMap> outputs;
  for (std::size_t batch = 0; batch < outputs_.size(); ++batch) {
    if (!takes(batch)) continue;
    outputs.push_back(outputs_[batch]);
    for (const SampleInfo& sample : samples_[batch]) {
      samples.push_back(sample.index);
      samples.details.push_back(sample);
    }
  }
  return metric_(samples, outputs);
}

const std::vector<double>& UserMetric::values() const {
  constexpr std::size_t kMostGroups = 20;
  if (!values_.empty()) return values_;
  std::vector<double> found{score([](std::size_t /*batch*/) { return true; })};
  const std::size_t groups =
      with_interval_ && outputs_.size() > 1 ? std::min(kMostGroups, outputs_.size()) : 0;
  for (std::size_t group = 0; group < groups; ++group)
    found.push_back(score([&](std::size_t batch) { return batch % groups != group; }));
  return values_ = std::move(found);
}

void UserMetric::add_to(Result& result, const Reporter& /*reporter*/) const {
  const double value = values().front();
  result.task = {.name = "custom",
                 .metric = "custom",
                 .value = value,
                 .interval = stats::jackknife_interval(value, std::span(values()).subspan(1)),
                 .count = count_,
                 .values = {{"custom", value}}};
}

TaskComparison UserMetric::compare(const ScoredTask& baseline) const {
  const auto& old = dynamic_cast<const UserMetric&>(baseline);
  std::vector<double> differences;
  std::ranges::transform(values(), old.values(), std::back_inserter(differences), std::minus());
  TaskComparison found{.metric = "custom", .difference = differences.front()};
  // The groups pair up only if the batches do.
  if (std::ranges::equal(samples_, old.samples_, {}, std::ranges::size, std::ranges::size))
    found.difference_interval =
        stats::jackknife_interval(found.difference, std::span(differences).subspan(1));
  return found;
}

}  // namespace trtdyno::tasks
