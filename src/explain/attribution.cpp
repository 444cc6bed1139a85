#include "explain/attribution.hpp"

#include <algorithm>
#include <numeric>
#include <regex>
#include <set>

#include "core/dtype.hpp"
#include "runtime/layer_names.hpp"

namespace trtdyno::explaining {
namespace {

using Places = std::vector<std::size_t>;

/// Finds nodes by the names that runtimes make of their names, or of their outputs'.
class NodeFinder {
 public:
  explicit NodeFinder(const ModelWork& work) {
    for (std::size_t place = 0; place < work.nodes.size(); ++place)
      places_.emplace(work.nodes[place].name, place);
    for (const auto& [name, value] : work.values) {
      if (value.producer) places_.emplace(name, *value.producer);
    }
  }

  Places find(const ExplainedLayer& layer) const {
    const auto is_known = [&](const std::string& name) { return places_.contains(name); };
    std::set<std::size_t> found;
    for (const std::string& name :
         layer.onnx_nodes.empty() ? split(layer.name, "+") : layer.onnx_nodes) {
      const std::string stem = runtime::stem_of(std::string(trim(name)), is_known);
      if (!stem.empty()) found.insert(places_.at(stem));
    }
    return {found.begin(), found.end()};
  }

 private:
  std::unordered_map<std::string, std::size_t> places_;
};

std::string overhead_of(const ExplainedLayer& layer, const Places& nodes, const ModelWork& work) {
  // A Myelin kernel is named for its steps, of three or four letters each.
  static const std::regex only_moves(R"(__myl_(Move?|Tran?|Resh?|Cast?|Copy?)+_.*)");
  static const std::regex only_scales(R"(__myl_(Mul|Div|Cast?|Relu?|Min|Max|Rou(nd?)?)+_.*)");
  const auto is_named = [&](const std::regex& steps) {
    return layer.name.size() < 200 && std::regex_match(layer.name, steps);
  };
  static const std::regex reformats("Reformat.*|Reorder(In|Out)put.*|Memcpy.*");
  const auto is_qdq = [&](std::size_t place) {
    return contains(work.nodes[place].op_type, "uantizeLinear");
  };
  const bool moves =
      std::regex_match(layer.type, reformats) || layer.name.starts_with("Reformatting CopyNode") ||
      (nodes.empty() && holds(Names{"Cast", "Transpose"}, layer.type)) || is_named(only_moves);
  const bool changes_to_8_bits = contains(layer.precision, ">") && contains(layer.precision, "8");
  if (contains(layer.type, "uantizeLinear") ||
      ((moves || is_named(only_scales)) && changes_to_8_bits) ||
      (!nodes.empty() && std::ranges::all_of(nodes, is_qdq)))
    return "quantise";
  return moves ? "reformat" : "";
}

/// Timing each layer adds about the same to each. Returns what is left over.
double fit_times(std::vector<ExplainedLayer>& layers, double total_ms) {
  const auto sum_less = [&](double each) {
    return std::accumulate(layers.begin(), layers.end(), 0.0,
                           [&](double sum, const ExplainedLayer& layer) {
                             return sum + std::max(layer.ms - each, layer.ms / 2);
                           });
  };
  if (sum_less(0) <= total_ms) return total_ms - sum_less(0);
  Interval each{0, sum_less(0)};
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (each.lo + each.hi) / 2;
    (sum_less(middle) > total_ms ? each.lo : each.hi) = middle;
  }
  const double scale = total_ms / sum_less(each.lo);
  for (ExplainedLayer& layer : layers)
    layer.ms = scale * std::max(layer.ms - each.lo, layer.ms / 2);
  return 0;
}

class Attribution {
 public:
  Attribution(std::vector<ExplainedLayer>& layers, const ModelWork& work)
      : layers_(layers), work_(work), owners_(work.nodes.size()) {
    const NodeFinder finder(work);
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      const Places nodes = finder.find(layers[layer]);
      layers[layer].overhead = overhead_of(layers[layer], nodes, work);
      named_.push_back(nodes);
      for (const std::size_t node : nodes) claim(node, layer);
    }
    for (std::size_t layer = 0; layer < layers.size(); ++layer) fill_unnamed(layer);
    adopt_fused_nodes();
  }

  void describe_layers() {
    std::vector<Places> owned(layers_.size());
    for (std::size_t node = 0; node < owners_.size(); ++node) {
      if (const auto owner = owners_[node]) owned[*owner].push_back(node);
    }
    for (std::size_t layer = 0; layer < layers_.size() && !work_.nodes.empty(); ++layer) {
      std::set<std::size_t> all(named_[layer].begin(), named_[layer].end());
      all.insert(owned[layer].begin(), owned[layer].end());
      if (!all.empty()) layers_[layer].onnx_nodes.clear();
      for (const std::size_t node : all)
        layers_[layer].onnx_nodes.push_back(work_.nodes[node].name);
      if (!all.empty()) layers_[layer].op_type = work_.nodes[*all.begin()].op_type;
      if (!owned[layer].empty()) add_work(layer, owned[layer]);
    }
  }

 private:
  /// Of several layers that name one node, the slowest does its work.
  void claim(std::size_t node, std::size_t layer) {
    if (!layers_[layer].overhead.empty() || work_.nodes[node].is_constant) return;
    if (const auto owner = owners_[node]; !owner || layers_[*owner].ms < layers_[layer].ms)
      owners_[node] = layer;
  }

  /// A kernel that names no node, such as a fused GELU, gets the light nodes that no layer names
  /// and that the next layer reads.
  void fill_unnamed(std::size_t layer) {
    if (!named_[layer].empty() || !layers_[layer].overhead.empty()) return;
    std::size_t next = layer + 1;
    while (next < layers_.size() && !layers_[next].overhead.empty()) ++next;
    if (next == layers_.size()) return;
    Places found = orphans_before(named_[next]);
    // The next layer may be named for the end of its work, and not for its convolution.
    if (const auto heavy = std::ranges::find_if(
            found, [&](std::size_t node) { return work_.nodes[node].multiply_adds != 0; });
        heavy != found.end())
      found = orphans_before({*heavy});
    for (const std::size_t node : found) {
      if (work_.nodes[node].multiply_adds != 0) continue;
      claim(node, layer);
      if (!ends_space_to_depth(layer)) continue;
      named_[layer].push_back(node);
      named_[layer - 1].push_back(node);
      claim(node, layer - 1);
    }
  }

  /// ONNX Runtime does YOLOX's slices and their concatenation in two kernels that name no node.
  bool ends_space_to_depth(std::size_t layer) const {
    return layer > 0 && layers_[layer].type == "Gather" &&
           layers_[layer - 1].type == "SpaceToDepth" && layers_[layer - 1].onnx_nodes.empty();
  }

  bool is_orphan(std::size_t node) const {
    return !owners_[node] && !work_.nodes[node].is_constant;
  }

  /// The nearest first.
  Places orphans_before(Places nodes) const {
    const std::size_t given = nodes.size();
    std::set<std::size_t> seen;
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      for (const std::string& input : work_.nodes[nodes[at]].inputs) {
        const auto producer = work_.values.at(input).producer;
        if (producer && is_orphan(*producer) && seen.insert(*producer).second)
          nodes.push_back(*producer);
      }
    }
    return {nodes.begin() + static_cast<std::ptrdiff_t>(given), nodes.end()};
  }

  /// A node that no layer names was fused into the layer that reads it, or else into the one
  /// before.
  void adopt_fused_nodes() {
    const auto adopt_from_producers = [&](bool only_light) {
      for (std::size_t node = 0; node < owners_.size(); ++node) {
        if (!is_orphan(node) || (only_light && work_.nodes[node].multiply_adds != 0)) continue;
        std::optional<std::size_t> latest;
        for (const std::string& input : work_.nodes[node].inputs) {
          const ValueSize& value = work_.values.at(input);
          if (value.producer && !value.is_constant) latest = std::max(latest, value.producer);
        }
        if (latest) owners_[node] = owners_[*latest];
      }
    };
    adopt_from_producers(true);
    for (std::size_t node = owners_.size(); node-- > 0;) {
      if (!is_orphan(node) || work_.nodes[node].outputs.empty()) continue;
      const Places& readers = work_.values.at(work_.nodes[node].outputs.front()).readers;
      if (!readers.empty()) owners_[node] = owners_[readers.front()];
    }
    adopt_from_producers(false);
  }

  void add_work(std::size_t place, const Places& nodes) {
    ExplainedLayer& layer = layers_[place];
    const auto is_outside = [&](std::size_t node) { return owners_[node] != place; };
    std::set<std::string> read;
    std::set<std::string> written;
    std::optional<double> sum = 0;
    for (const std::size_t node : nodes) {
      const NodeWork& own = work_.nodes[node];
      sum = sum && own.multiply_adds ? std::optional(*sum + *own.multiply_adds) : std::nullopt;
      for (const std::string& input : own.inputs) {
        const auto producer = work_.values.at(input).producer;
        if (producer && !is_outside(*producer)) continue;
        read.insert(input);
        if (const auto from = producer ? owners_[*producer] : std::nullopt;
            from && !holds(layer.inputs, *from))
          layer.inputs.push_back(*from);
      }
      for (const std::string& output : own.outputs) {
        if (const ValueSize& value = work_.values.at(output);
            value.is_port || std::ranges::any_of(value.readers, is_outside))
          written.insert(output);
      }
    }
    layer.multiply_adds = sum;
    layer.op_type = work_
                        .nodes[std::ranges::max(nodes, {},
                                                [&](std::size_t node) {
                                                  const NodeWork& own = work_.nodes[node];
                                                  return std::pair(own.multiply_adds.value_or(0),
                                                                   holds(named_[place], node));
                                                })]
                        .op_type;
    const auto in = bytes_of(read, operand_type(layer));
    const auto out = bytes_of(written, layer.precision.substr(layer.precision.find('>') + 1));
    if (in && out) layer.bytes = *in + *out;
  }

  std::optional<double> bytes_of(const std::set<std::string>& values,
                                 const std::string& type) const {
    double elements = 0;
    for (const std::string& name : values) {
      const ValueSize& value = work_.values.at(name);
      if (!value.elements && !value.is_constant) return std::nullopt;
      elements += value.elements.value_or(0);
    }
    return elements * (type.empty() ? 32 : traits(parse_dtype(type)).bits) / 8;
  }

  std::vector<ExplainedLayer>& layers_;
  const ModelWork& work_;
  std::vector<Places> named_;
  std::vector<std::optional<std::size_t>> owners_;
};

void add_shares(ExplainedLayer& layer, const DeviceLimits& limits) {
  if (!(layer.ms > 0)) return;
  const double seconds = layer.ms / 1000;
  if (layer.bytes && limits.bytes_per_s)
    layer.bandwidth_share = *layer.bytes / seconds / *limits.bytes_per_s;
  const auto most = limits.multiply_adds_per_s.find(operand_type(layer));
  if (layer.multiply_adds > 0 && most != limits.multiply_adds_per_s.end())
    layer.compute_share = layer.multiply_adds.value_or(0) / seconds / most->second;
}

}  // namespace

Explanation attribute(const std::vector<LayerTime>& profile,
                      const std::vector<runtime::EngineLayer>& details, const ModelWork& work,
                      double compute_ms, DeviceLimits limits) {
  std::unordered_map<std::string, const runtime::EngineLayer*> known;
  for (const runtime::EngineLayer& layer : details) known.emplace(layer.name, &layer);
  Explanation found{std::move(limits)};
  for (const LayerTime& timed : profile) {
    const runtime::EngineLayer own =
        known.contains(timed.name)
            ? *known.at(timed.name)
            : runtime::EngineLayer{.type = timed.type, .precision = timed.precision};
    // TensorRT-RTX lists its streams' events as layers.
    if (timed.median_ms == 0 && holds(Names{"signal", "wait"}, own.type)) continue;
    found.layers.push_back({.name = timed.name,
                            .type = own.type,
                            .precision = own.precision,
                            .onnx_nodes = timed.onnx_nodes,
                            .ms = timed.median_ms});
  }
  const double gaps_ms = fit_times(found.layers, compute_ms);
  Attribution(found.layers, work).describe_layers();
  if (gaps_ms > 0)
    found.layers.push_back({.name = "between the layers", .overhead = "gaps", .ms = gaps_ms});
  for (ExplainedLayer& layer : found.layers) {
    add_shares(layer, found.limits);
    if (!layer.overhead.empty() || !layer.onnx_nodes.empty())
      found.attributed_share += layer.ms / compute_ms;
  }
  found.attributed_share = std::min(found.attributed_share, 1.0);
  return found;
}

double time_at_limits(const ExplainedLayer& layer, double share) {
  return layer.ms * std::max(layer.compute_share.value_or(0), layer.bandwidth_share.value_or(0)) /
         share;
}

}  // namespace trtdyno::explaining
