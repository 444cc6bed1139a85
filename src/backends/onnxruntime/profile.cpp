#include <map>
#include <set>

#include "backends/onnxruntime/engines.hpp"
#include "core/fail.hpp"
#include "core/json.hpp"

namespace trtdyno::ort {

namespace {

/// A node's event follows those of the nodes in its subgraphs, and spans them.
class NestedTimes {
 public:
  /// The part of the event that no earlier one has counted.
  double own_time(double start, double duration) {
    double inside = 0;
    for (; !counted_.empty() && counted_.back().first >= start; counted_.pop_back())
      inside += counted_.back().second;
    counted_.emplace_back(start, duration);
    return std::max(0.0, duration - inside);
  }

 private:
  std::vector<std::pair<double, double>> counted_;
};

/// Empty for a type in which nothing is computed.
std::string operand_type_of(const Json& event) {
  const Json first = event.value(Json::json_pointer("/args/input_type_shape/0"), Json::object());
  const std::string type = first.empty() ? "" : first.begin().key();
  if (type == "float") return "float32";
  return holds(Names{"float16", "bfloat16", "int8", "uint8"}, type) ? type : "";
}

}  // namespace

std::vector<runtime::LayerSamples> read_profile(std::string_view json, const Names& onnx_nodes) {
  constexpr std::string_view kSuffix = "_kernel_time";
  const Json events = Json::parse(json, nullptr, false);
  if (!events.is_array())
    fail("ONNX Runtime's profile is cut short; free space in the temporary folder");
  const std::set<std::string> nodes(onnx_nodes.begin(), onnx_nodes.end());
  std::vector<runtime::LayerSamples> layers;
  std::map<std::string, std::size_t> positions;
  std::size_t run = 0;
  NestedTimes nested;
  for (const Json& event : events) {
    std::string name = event.value("name", "");
    if (name == "model_run") ++run;
    if (!name.ends_with(kSuffix)) continue;
    name.resize(name.size() - kSuffix.size());
    const auto [position, fresh] = positions.emplace(name, layers.size());
    if (fresh)
      layers.push_back({name,
                        nodes.contains(name) ? Names{name} : Names{},
                        {},
                        event.value(Json::json_pointer("/args/op_name"), ""),
                        operand_type_of(event)});
    // A node in a loop runs many times in one inference.
    std::vector<double>& ms = layers[position->second].ms;
    ms.resize(run + 1);
    ms[run] += nested.own_time(event.value("ts", 0.0), event.value("dur", 0.0)) / 1000;
  }
  for (auto& layer : layers) layer.ms.resize(run);
  return layers;
}

}  // namespace trtdyno::ort
