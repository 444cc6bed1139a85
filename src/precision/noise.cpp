#include "precision/noise.hpp"

#include <mutex>

#include "core/parallel.hpp"
#include "precision/layer_weights.hpp"

namespace trtdyno::precision {
namespace {

using Row = LayerWeights::Row;

constexpr float kTopLevel = 127;
/// A channel that is quiet in a few samples is raised further only where that pays.
constexpr std::array kMostRaised{4.F, 16.F, 64.F, 256.F};
constexpr float kWeightSpread = 4;
/// The share of the noise's power that smoothing must take away.
constexpr double kLeastSaved = 0.2;

float median_of(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

struct SeenLayer {
  const Node* node;
  LayerWeights::Form form;
  const Channels* input;
  const Channels* output;
};

/// By the value that they read.
std::vector<std::vector<SeenLayer>> seen_layers(const Graph& graph, const GraphIndex& index,
                                                const ChannelTable& channels) {
  std::map<std::string, std::vector<SeenLayer>> readers;
  for (const Node& node : graph.proto().graph().node()) {
    const auto form = LayerWeights::form_of(node, index);
    if (!form) continue;
    const auto input = channels.find({node.input(0), form->channels});
    const auto output = channels.find({node.output(0), form->channels});
    if (input != channels.end() && output != channels.end() &&
        input->second.size() == form->inputs && output->second.size() > 0 &&
        input->second.is_finite() && output->second.is_finite())
      readers[node.input(0)].push_back({&node, *form, &input->second, &output->second});
  }
  std::vector<std::vector<SeenLayer>> all;
  for (auto& [value, layers] : readers) all.push_back(std::move(layers));
  return all;
}

/// The noise's power over the signal's, in the mean of the output channels, when the input's
/// channels are divided by `factors` and then rounded within `range`.
double noise_power(const SeenLayer& layer, const LayerWeights& weights,
                   const std::vector<float>& factors, float range) {
  const std::vector<float> variances = layer.input->variances();
  const std::vector<float> signals = layer.output->variances();
  // A channel that is all but constant tells nothing, and its bias is corrected.
  const float least = std::max(median_of(signals) / 100, std::numeric_limits<float>::min());
  double sum = 0;
  weights.for_each_group(factors, [&](auto rows, const Row& gains) {
    const Row own = weights.for_columns(variances, rows.first());
    const Row errors = ((gains * (range / kTopLevel)).square() / 12).min(own);
    const float input_power = (own / gains.square()).sum();
    for (Eigen::Index row = rows.first(); row < rows.first() + rows.size(); ++row) {
      const float step = (weights.matrix.row(row) * gains).abs().maxCoeff() / kTopLevel;
      sum += ((weights.matrix.row(row).square() * errors).sum() + step * step / 12 * input_power) /
             (signals.at(static_cast<std::size_t>(row)) + least);
    }
  });
  return sum / static_cast<double>(signals.size());
}

/// The values' peaks to the power of `strength`, over the weights' to the rest. Their median is 1.
std::vector<float> factors_at(float strength, float most_raised, const std::vector<float>& values,
                              const std::vector<float>& weights) {
  const float usual_value = median_of(values);
  const float usual_weight = median_of(weights);
  std::vector<float> factors;
  for (std::size_t at = 0; at < values.size(); ++at)
    factors.push_back(
        std::pow(std::max(values[at] / usual_value, 1 / most_raised), strength) /
        std::pow(std::clamp(weights[at] / usual_weight, 1 / kWeightSpread, kWeightSpread),
                 1 - strength));
  return factors;
}

/// The peaks of a few samples differ by chance, and evening those out would clip the next sample.
std::vector<float> likely_peaks(const Channels& channels) {
  constexpr float kDeviations = 4.5;
  const Row peaks =
      as_row(channels.peaks())
          .max(channels.highest_surprise())
          .max(as_row(channels.means()).abs() + kDeviations * as_row(channels.variances()).sqrt());
  return {peaks.begin(), peaks.end()};
}

/// Empty where it does not pay.
std::vector<float> smoothing_for(const std::vector<SeenLayer>& readers, const Graph& graph,
                                 const GraphIndex& index) {
  // Before a convolution, the Mul would keep the one before from fusing with its activation and its
  // Q, which made a block slower than in FP16.
  const auto is_product = [](const SeenLayer& layer) {
    return layer.form.channels == ChannelsAt::last;
  };
  if (!std::ranges::all_of(readers, is_product)) return {};
  const std::vector<float> peaks = likely_peaks(*readers.front().input);
  std::vector<LayerWeights> weights;
  std::vector<float> weight_peaks(peaks.size());
  for (const auto& [node, form, input, output] : readers) {
    std::ranges::transform(
        weight_peaks,
        weights.emplace_back(graph.read(*weights_of(*node, index)), form).input_peaks(),
        weight_peaks.begin(), std::ranges::max);
  }
  if (!std::isnormal(median_of(peaks)) || !std::isnormal(median_of(weight_peaks))) return {};
  const auto noise_with = [&](const std::vector<float>& factors) {
    const float range = (as_row(peaks) / as_row(factors)).maxCoeff();
    double sum = 0;
    for (std::size_t at = 0; at < readers.size(); ++at)
      sum += noise_power(readers[at], weights[at], factors, range);
    return sum;
  };
  std::pair best{noise_with(std::vector<float>(peaks.size(), 1)), std::vector<float>()};
  for (const float most_raised : kMostRaised) {
    const double to_beat = best.first * (1 - kLeastSaved);
    for (const float strength : {0.35F, 0.5F, 0.65F, 0.8F, 1.F}) {
      std::vector<float> factors = factors_at(strength, most_raised, peaks, weight_peaks);
      if (const double noise = noise_with(factors); noise < std::min(best.first, to_beat))
        best = {noise, std::move(factors)};
    }
    if (best.first >= to_beat) break;
  }
  return best.second;
}

}  // namespace

ChannelTable channels_to_observe(const Graph& graph) {
  const GraphIndex index(graph);
  ChannelTable table;
  for (const Node& node : graph.proto().graph().node()) {
    if (const auto form = LayerWeights::form_of(node, index)) {
      table[{node.input(0), form->channels}];
      table[{node.output(0), form->channels}];
    }
  }
  return table;
}

Divisors choose_smoothing(const Graph& graph, const ChannelTable& channels) {
  const GraphIndex index(graph);
  const auto all = seen_layers(graph, index, channels);
  Divisors smoothing;
  std::mutex mutex;
  on_all_cores(all.size(), [&](std::size_t at) {
    std::vector<float> factors = smoothing_for(all[at], graph, index);
    const std::scoped_lock lock(mutex);
    if (!factors.empty()) smoothing[all[at].front().node->input(0)] = std::move(factors);
  });
  return smoothing;
}

void estimate_noise(const Graph& graph, const ChannelTable& channels, Calibration& calibration) {
  const GraphIndex index(graph);
  const auto all = seen_layers(graph, index, channels);
  std::mutex mutex;
  on_all_cores(all.size(), [&](std::size_t at) {
    for (const SeenLayer& layer : all[at]) {
      const std::string& value = layer.node->input(0);
      const bool smoothed = calibration.smoothing.contains(value);
      const auto range = calibration.ranges.find(smoothed ? smoothed_name(value) : value);
      if (range == calibration.ranges.end()) continue;
      const double power = noise_power(
          layer, {graph.read(*weights_of(*layer.node, index)), layer.form},
          smoothed ? calibration.smoothing.at(value) : std::vector<float>(layer.form.inputs, 1),
          static_cast<float>(range->second));
      const std::scoped_lock lock(mutex);
      if (std::isfinite(power)) calibration.noise[key_of(*layer.node)] = std::sqrt(power);
      if (is_op(layer.node, {"MatMul"}))
        calibration.result_peaks[key_of(*layer.node)] = likely_peaks(*layer.output);
      if (layer.input == all[at].front().input) calibration.means[value] = layer.input->means();
    }
  });
}

}  // namespace trtdyno::precision
