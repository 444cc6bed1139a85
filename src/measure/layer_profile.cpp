#include "measure/layer_profile.hpp"

#include "stats/median_interval.hpp"

namespace trtdyno::measure {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kDiscarded = 3;
constexpr std::size_t kFewestRuns = 10;
constexpr std::size_t kMostRuns = 200;
constexpr Nanos kLongest = 1s;

}  // namespace

std::vector<LayerTime> profile_layers(const runtime::Engine& engine, const TensorMap& inputs,
                                      const Reporter& reporter) {
  reporter.progress({"profiling layers"});
  const auto session = engine.open({.profile_layers = true, .reporter = reporter});
  session->set_inputs(inputs);
  const Nanos deadline = now() + kLongest;
  for (std::size_t run = 0; run < kDiscarded + (now() < deadline ? kMostRuns : kFewestRuns);
       ++run) {
    if (reporter.cancelled()) return {};
    session->submit();
    session->collect();
  }

  std::vector<LayerTime> layers;
  double total = 0;
  for (const runtime::LayerSamples& layer : session->layer_times()) {
    if (layer.ms.size() <= kDiscarded) continue;
    const stats::Series times = stats::Series(layer.ms).subspan(kDiscarded);
    const stats::MedianEstimate middle = stats::estimate_median(times);
    layers.push_back({layer.name, layer.onnx_nodes, stats::mean(times), middle.median,
                      middle.interval, 0, layer.type, layer.precision});
    total += layers.back().mean_ms;
  }
  for (LayerTime& layer : layers) layer.share = total > 0 ? layer.mean_ms / total : 0;
  if (layers.empty()) reporter.warn("no-layer-times", "the backend reported no layer times");
  return layers;
}

}  // namespace trtdyno::measure
