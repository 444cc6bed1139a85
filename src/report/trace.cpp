#include "report/trace.hpp"

#include <ranges>

#include "core/json.hpp"

namespace trtdyno::report {
namespace {

constexpr std::size_t kMostTimings = 20'000;

class Track {
 public:
  Track(Json& events, int process, int thread, const std::string& name)
      : events_(events), process_(process), thread_(thread) {
    events.push_back({{"ph", "M"},
                      {"name", "thread_name"},
                      {"pid", process},
                      {"tid", thread},
                      {"args", {{"name", name}}}});
  }

  /// The next slice starts `step_ms` after this one.
  void add(const std::string& name, double ms, double step_ms,
           const Json& details = Json::object()) {
    // Whole nanoseconds, as Perfetto has them, so that rounding makes no two slices overlap.
    events_.push_back({{"ph", "X"},
                       {"name", name},
                       {"pid", process_},
                       {"tid", thread_},
                       {"ts", ns_ / 1000},
                       {"dur", std::floor(1e6 * ms) / 1000},
                       {"args", details}});
    ns_ += std::floor(1e6 * std::max(ms, step_ms)) + 1;
  }

 private:
  Json& events_;
  int process_;
  int thread_;
  double ns_ = 0;
};

void add_result(Json& events, int process, const Result& result) {
  events.push_back(
      {{"ph", "M"}, {"name", "process_name"}, {"pid", process}, {"args", {{"name", result.id}}}});
  int thread = 0;
  if (result.latency_ms) {
    const std::vector<double>& latency = result.latency_ms->samples;
    const auto add = [&](const std::string& name, const std::vector<double>& samples) {
      Track track(events, process, ++thread, name);
      for (std::size_t at = 0; at < std::min({samples.size(), latency.size(), kMostTimings}); ++at)
        track.add(name, samples[at], latency[at]);
    };
    add("latency", latency);
    for (const auto& [phase, times] : result.phases_ms) {
      if (times.samples != latency) add(phase, times.samples);
    }
  }
  if (result.layers.empty()) return;
  Track layers(events, process, ++thread, "layers, each one's mean");
  for (const LayerTime& layer : result.layers)
    layers.add(layer.name, layer.mean_ms, 0,
               {{"onnx_nodes", layer.onnx_nodes}, {"share", layer.share}});
}

}  // namespace

std::string to_trace(const Report& report) {
  Json events = Json::array();
  int process = 0;
  for (const Result& result : report.results) add_result(events, ++process, result);
  if (report.round) add_result(events, ++process, *report.round);
  return dump({{"displayTimeUnit", "ms"}, {"traceEvents", std::move(events)}}, -1);
}

}  // namespace trtdyno::report
