#include "prepare/observations.hpp"

#include "core/cast.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/system.hpp"
#include "tasks/padding.hpp"

namespace trtdyno::prepare {
namespace {

using precision::ChannelsAt;
using precision::NumberFormat;

/// Calls `visit(name, tensor, its rows that are no padding)` for each value, on all cores.
template <class Visit>
void for_each_value(const data::Batch& batch, const TensorMap& values, const auto& wanted,
                    const TokenAxes& axes, Visit visit) {
  std::vector<const TensorMap::value_type*> work;
  for (const auto& entry : values) {
    if (wanted.contains(entry.first)) work.push_back(&entry);
  }
  on_all_cores(work.size(), [&](std::size_t at) {
    const auto& [name, tensor] = *work[at];
    const std::optional<Tensor> tokens =
        axes.contains(name) ? tasks::without_padding(batch.inputs, tensor, axes.at(name))
                            : tasks::without_padding(batch.inputs, tensor);
    visit(name, tensor, tokens ? *tokens : tensor);
  });
}

}  // namespace

std::string method_for(const CalibrationOptions& options, const NumberFormat& format) {
  if (!options.method.empty()) return options.method;
  return std::string(options.percentile ? "percentile" : format.calibration_method);
}

Observation::Observation(const Names& values, Reference* reference) : reference_(reference) {
  for (const std::string& value : values) statistics.values[value];
}

void Observation::add_values(const data::Batch& batch, const TensorMap& values) {
  for_each_value(batch, values, statistics.values, {},
                 [&](const std::string& name, const Tensor& whole, const Tensor& tokens) {
                   // What is padded must not overflow either.
                   statistics.values.at(name).add(whole);
                   for (const ChannelsAt at : {ChannelsAt::second, ChannelsAt::last}) {
                     if (const auto found = statistics.channels.find({name, at});
                         found != statistics.channels.end())
                       found->second.add(at == ChannelsAt::last ? tokens : whole, at,
                                         batch.samples.size());
                   }
                 });
}

void Observation::add(const data::Batch& /*batch*/, const TensorMap& outputs) {
  if (reference_ != nullptr) reference_->offer(outputs);
}

Histograms::Histograms(const Names& values, const precision::Divisors& smoothing,
                       const precision::ChannelTable& channels, TokenAxes token_axes)
    : smoothing_(smoothing), channels_(channels), token_axes_(std::move(token_axes)) {
  for (const std::string& value : values) histograms_[value];
  for (const auto& [value, factors] : smoothing) histograms_[precision::smoothed_name(value)];
}

void Histograms::add_values(const data::Batch& batch, const TensorMap& values) {
  for_each_value(batch, values, histograms_, token_axes_,
                 [&](const std::string& name, const Tensor& whole, const Tensor& tokens) {
                   const bool is_convolved = channels_.contains({name, ChannelsAt::second});
                   const Tensor& counted = is_convolved ? whole : tokens;
                   histograms_.at(name).add(floats_in(counted));
                   if (!smoothing_.contains(name)) return;
                   const Tensor smoothed = precision::divide_channels(counted, smoothing_.at(name));
                   histograms_.at(precision::smoothed_name(name)).add(floats_in(smoothed));
                 });
}

precision::Ranges Histograms::ranges(const CalibrationOptions& options,
                                     const NumberFormat& format) const {
  std::vector<std::pair<std::string, double>> all;
  for (const auto& [name, histogram] : histograms_) {
    if (!histogram.has_non_finite()) all.emplace_back(name, 0);
  }
  on_all_cores(all.size(), [&](std::size_t at) {
    all[at].second = histograms_.at(all[at].first)
                         .range(method_for(options, format),
                                options.percentile.value_or(kUsualPercentile), format.dtype);
  });
  precision::Ranges finite(all.begin(), all.end());
  if (finite.empty() && !histograms_.empty())
    reject("every value holds NaN or infinity on the calibration data; check the data");
  return finite;
}

}  // namespace trtdyno::prepare
