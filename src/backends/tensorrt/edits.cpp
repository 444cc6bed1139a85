#include "backends/tensorrt/edits.hpp"

#include <ranges>
#include <set>

#include "backends/tensorrt/vocabulary.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "precision/formats.hpp"

namespace trtdyno::tensorrt {
namespace {

using enum Edit::Action;
using NameSet = std::set<std::string>;

bool is_parsers_own(const std::string& tensor) {
  return tensor.starts_with("(Unnamed") || tensor.starts_with("ONNXTRT_");
}

Names tensor_names(const graph::LayerGraph& network) {
  Names names = names_of(network.inputs);
  for (const auto& layer : network.layers) {
    for (const auto& output : layer.outputs) names.push_back(output.name);
  }
  return names;
}

/// `seeds`, and what is computed from them by layers that are not `barriers`.
NameSet downstream(const graph::LayerGraph& network, Names seeds, const Names& barriers) {
  std::multimap<std::string, const graph::LayerGraph::Layer*> readers;
  for (const auto& layer : network.layers) {
    if (holds(barriers, layer.type)) continue;
    for (const std::string& input : layer.inputs) readers.emplace(input, &layer);
  }
  NameSet reached;
  while (!seeds.empty()) {
    const auto [name, fresh] = reached.insert(seeds.back());
    seeds.pop_back();
    for (auto [reader, end] = readers.equal_range(*name); fresh && reader != end; ++reader) {
      std::ranges::copy(names_of(reader->second->outputs), std::back_inserter(seeds));
    }
  }
  return reached;
}

/// What a pattern may mark: the model's own tensors that depend on its inputs' values and lie
/// outside loops and branches. TensorRT refuses the rest as outputs, or they are the parser's.
NameSet markable(const graph::LayerGraph& network) {
  Names entries;
  for (const auto& layer : network.layers) {
    if (holds(Names{"ITERATOR", "RECURRENCE", "CONDITIONAL_INPUT"}, layer.type)) {
      std::ranges::copy(names_of(layer.outputs), std::back_inserter(entries));
    }
  }
  const NameSet inner = downstream(network, entries, {"LOOP_OUTPUT", "CONDITIONAL_OUTPUT"});
  NameSet names = downstream(network, names_of(network.inputs), {"SHAPE"});
  for (const auto& input : network.inputs) names.erase(input.name);
  std::erase_if(
      names, [&](const std::string& name) { return inner.contains(name) || is_parsers_own(name); });
  return names;
}

NameSet select_inner(std::string_view option, const Names& patterns,
                     const graph::LayerGraph& network) {
  if (patterns.empty()) return {};
  const Names known = tensor_names(network);
  const NameSet allowed = markable(network);
  NameSet selected;
  for (const std::string& pattern : patterns) {
    if (holds(names_of(network.inputs), pattern))
      reject("{}: {} is an input; name a layer's output", option, quote(pattern));
    const Names choices = holds(known, pattern) ? known : Names(allowed.begin(), allowed.end());
    std::ranges::copy(expand(option, "tensor", pattern, choices),
                      std::inserter(selected, selected.end()));
  }
  return selected;
}

/// Returns the outputs that the network will have.
Names plan_outputs(const NetworkEdits& edits, const graph::LayerGraph& network,
                   std::vector<Edit>& plan) {
  const NameSet marked = select_inner("--mark-output", edits.mark_outputs, network);
  Names outputs = network.outputs;
  for (const std::string& name : tensor_names(network)) {
    if (marked.contains(name) && !holds(network.outputs, name)) outputs.push_back(name);
  }
  NameSet excluded;
  for (const std::string& pattern : edits.exclude_outputs) {
    std::ranges::copy(expand("--exclude-output", "output", pattern, outputs),
                      std::inserter(excluded, excluded.end()));
  }
  std::erase_if(outputs, [&](const std::string& name) { return excluded.contains(name); });
  if (outputs.empty() && !excluded.empty())
    reject("--exclude-output leaves no output; keep one, or add --mark-output");
  for (const std::string& name : outputs) {
    if (!holds(network.outputs, name)) plan.push_back({mark_output, name});
  }
  for (const std::string& name : network.outputs) {
    if (excluded.contains(name)) plan.push_back({unmark_output, name});
  }
  return outputs;
}

/// A pattern passes over layers that have no precision to set, such as shape arithmetic.
Names layers_for(const std::map<std::string, DType>& given, const graph::LayerGraph& network) {
  Names names;
  for (const auto& layer : network.layers) {
    const auto floating = [](const TensorInfo& output) { return is_floating(output.dtype); };
    const bool computes = layer.type != "CONSTANT" && std::ranges::any_of(layer.outputs, floating);
    if (computes || given.contains(layer.name)) names.push_back(layer.name);
  }
  return names;
}

Names formats_for(const Installation& trt, const Names& words) {
  Names formats;
  for (const std::string& word : words)
    formats.push_back(enumerator_for(trt, "--tensor-format", "TensorFormat", word));
  return formats;
}

void check_types(const Installation& trt, std::string_view option,
                 const std::map<std::string, DType>& types, const Typing& typing) {
  if (!types.empty() && typing.strong) {
    reject(
        "{} needs a weakly typed network, which only TensorRT 8 and 10 build; change the types in "
        "the model",
        option);
  }
  for (const auto& [name, dtype] : types) {
    data_type_for(trt, option, dtype);
    const std::string flag = uppercase(traits(dtype).short_name);
    if (trt.offer.has("BuilderFlag", flag) && !typing.flags.contains(flag)) {
      reject("{}: {} is not allowed in this build; add it to --precision", option,
             traits(dtype).short_name);
    }
  }
}

}  // namespace

void check_edits(const Installation& trt, const NetworkEdits& edits, const Typing& typing) {
  check_types(trt, "--layer-precision", edits.layer_precisions, typing);
  check_types(trt, "--tensor-type", edits.tensor_types, typing);
  for (const auto& [name, words] : edits.tensor_formats) formats_for(trt, words);
  require_offer(trt, edits.debug_tensors.empty() || trt.offer.debug_tensors, "--debug-tensor",
                "use --mark-output");
  require_offer(trt, !edits.debug_unfused || trt.offer.debug_unfused, "--debug-unfused",
                "use --mark-output '*'");
  require_offer(trt, !edits.on_network || trt.offer.live_objects, "C++ callbacks through Python",
                "use the native driver");
}

bool has_declared_edits(const NetworkEdits& edits) {
  return !edits.mark_outputs.empty() || !edits.exclude_outputs.empty() ||
         !edits.layer_precisions.empty() || !edits.tensor_types.empty() ||
         !edits.tensor_formats.empty() || !edits.debug_tensors.empty() || edits.debug_unfused;
}

std::vector<Edit> plan_edits(const Installation& trt, const NetworkEdits& edits,
                             const graph::LayerGraph& network) {
  std::vector<Edit> plan;
  Names ports = plan_outputs(edits, network, plan);
  std::ranges::copy(names_of(network.inputs), std::back_inserter(ports));
  for (const auto& [name, dtype] : expand_keys("--layer-precision", "layer", edits.layer_precisions,
                                               layers_for(edits.layer_precisions, network))) {
    plan.push_back({layer_precision, name, {data_type_for(trt, "--layer-precision", dtype)}});
  }
  for (const auto& [name, dtype] :
       expand_keys("--tensor-type", "tensor", edits.tensor_types, tensor_names(network))) {
    plan.push_back({tensor_type, name, {data_type_for(trt, "--tensor-type", dtype)}});
  }
  for (const auto& [name, words] :
       expand_keys("--tensor-format", "input or output", edits.tensor_formats, ports)) {
    plan.push_back({tensor_formats, name, formats_for(trt, words)});
  }
  for (const std::string& name : select_inner("--debug-tensor", edits.debug_tensors, network)) {
    plan.push_back({mark_debug, name});
  }
  if (edits.debug_unfused) plan.push_back({mark_unfused_debug});
  return plan;
}

std::vector<Edit> range_edits(const graph::LayerGraph& network,
                              const std::map<std::string, double>& ranges) {
  std::vector<Edit> plan;
  const auto add = [&](const TensorInfo& tensor) {
    const auto found = ranges.find(tensor.name);
    if ((!is_floating(tensor.dtype) && tensor.dtype != DType::int8) ||
        (!ranges.empty() && (found == ranges.end() || found->second <= 0)))
      return;
    const double limit = ranges.empty() ? precision::kInventedRange : found->second;
    plan.push_back({range, tensor.name, {fmt::format("{}", limit)}});
  };
  std::ranges::for_each(network.inputs, add);
  for (const auto& layer : network.layers) std::ranges::for_each(layer.outputs, add);
  return plan;
}

std::vector<Edit> fp32_edits(const Installation& trt, const graph::LayerGraph& network,
                             const Names& values) {
  const std::string fp32 = data_type_for(trt, "--precision", DType::float32);
  const auto is_fp32 = [](const TensorInfo& output) { return output.dtype == DType::float32; };
  NameSet wanted(values.begin(), values.end());
  std::vector<Edit> plan;
  for (const auto& layer : network.layers | std::views::reverse) {
    if (layer.type == "CONSTANT" || layer.outputs.empty() ||
        !std::ranges::all_of(layer.outputs, is_fp32) ||
        !wanted.contains(layer.outputs.front().name))
      continue;
    plan.push_back({layer_precision, layer.name, {fp32}});
    for (const TensorInfo& output : layer.outputs)
      plan.push_back({tensor_type, output.name, {fp32}});
    std::ranges::copy_if(layer.inputs, std::inserter(wanted, wanted.end()), is_parsers_own);
  }
  return plan;
}

}  // namespace trtdyno::tensorrt
