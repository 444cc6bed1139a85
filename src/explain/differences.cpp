#include "explain/differences.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

namespace trtdyno::explaining {
namespace {

struct Part {
  TimeDifference difference;
  std::set<std::string> nodes;
  double longest_ms = -1;
  std::array<bool, 2> in{};
};

std::string kind_of(const ExplainedLayer& layer) {
  if (!layer.overhead.empty()) return layer.overhead;
  return layer.op_type.empty() ? "other layers" : layer.op_type;
}

}  // namespace

std::vector<TimeDifference> time_differences(const Explanation& baseline,
                                             const Explanation& candidate) {
  std::vector<ExplainedLayer> layers = baseline.layers;
  layers.insert(layers.end(), candidate.layers.begin(), candidate.layers.end());
  boost::disjoint_sets_with_storage<> sets(layers.size());
  std::unordered_map<std::string, std::size_t> first_with;
  for (std::size_t place = 0; place < layers.size(); ++place) {
    if (!layers[place].overhead.empty()) layers[place].onnx_nodes.clear();
    for (const std::string& node : layers[place].onnx_nodes)
      sets.union_set(place, first_with.emplace(node, place).first->second);
  }
  std::map<std::size_t, Part> parts;
  for (std::size_t place = 0; place < layers.size(); ++place) {
    const ExplainedLayer& layer = layers[place];
    const bool is_new = place >= baseline.layers.size();
    Part& part = parts[sets.find_set(place)];
    (is_new ? part.difference.candidate_ms : part.difference.baseline_ms) += layer.ms;
    part.in.at(is_new ? 1 : 0) = true;
    part.nodes.insert(layer.onnx_nodes.begin(), layer.onnx_nodes.end());
    if (layer.ms > std::exchange(part.longest_ms, std::max(part.longest_ms, layer.ms)))
      part.difference.part = kind_of(layer);
  }
  std::vector<TimeDifference> differences;
  std::map<std::string, TimeDifference> unshared;
  for (auto& [root, part] : parts) {
    if (part.in[0] && part.in[1]) {
      differences.emplace_back(part.difference).nodes.assign(part.nodes.begin(), part.nodes.end());
      continue;
    }
    TimeDifference& all =
        unshared.try_emplace(part.difference.part, TimeDifference{part.difference.part})
            .first->second;
    all.baseline_ms += part.difference.baseline_ms;
    all.candidate_ms += part.difference.candidate_ms;
  }
  for (const auto& [kind, all] : unshared) differences.push_back(all);
  std::ranges::stable_sort(differences, std::greater(), [](const TimeDifference& one) {
    return std::abs(one.candidate_ms - one.baseline_ms);
  });
  return differences;
}

}  // namespace trtdyno::explaining
