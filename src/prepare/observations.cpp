#include "prepare/observations.hpp"

#include "core/cast.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/system.hpp"
#include "precision/attention.hpp"
#include "precision/equalise.hpp"
#include "precision/layer_weights.hpp"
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

Observation::Observation(const Names& values, Reference* reference, Histograms* histograms)
    : reference_(reference), histograms_(histograms) {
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
  if (histograms_ != nullptr) histograms_->add_values(batch, values);
}

void Observation::add(const data::Batch& batch, const TensorMap& outputs) {
  if (histograms_ != nullptr) histograms_->add(batch, outputs);
  if (reference_ != nullptr) reference_->offer(outputs);
}

Histograms::Histograms(const graph::Graph& graph, const Names& values, bool by_channel) {
  const graph::GraphIndex index(graph);
  token_axes_ = precision::attention_operands(index);
  for (const std::string& value : values) histograms_[value];
  for (const graph::Node& node : graph.proto().graph().node()) {
    const auto form = precision::LayerWeights::form_of(node, index);
    if (!form) continue;
    if (form->channels == ChannelsAt::second) {
      convolved_.insert({node.input(0), node.output(0)});
    } else if (by_channel) {
      by_channel_.emplace(node.input(0), ChannelsAt::last);
    }
  }
  if (!by_channel) return;
  for (const std::string& value : precision::values_to_equalise(graph)) {
    if (histograms_.contains(value)) by_channel_.emplace(value, ChannelsAt::second);
  }
}

void Histograms::add_values(const data::Batch& batch, const TensorMap& values) {
  for_each_value(batch, values, histograms_, token_axes_,
                 [&](const std::string& name, const Tensor& whole, const Tensor& tokens) {
                   histograms_.at(name).add(floats_in(convolved_.contains(name) ? whole : tokens));
                   if (const auto found = by_channel_.find(name); found != by_channel_.end())
                     found->second.add(found->second.at() == ChannelsAt::last ? tokens : whole);
                 });
}

void Histograms::rescale(const precision::Divisors& equalised,
                         const precision::Divisors& smoothing) {
  for (const auto& [value, counted] : by_channel_) {
    if (equalised.contains(value)) histograms_[value] = counted.divided_by(equalised.at(value));
    if (smoothing.contains(value))
      histograms_[precision::smoothed_name(value)] = counted.divided_by(smoothing.at(value));
  }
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
