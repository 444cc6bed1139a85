#include "explain/findings.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "explain/attribution.hpp"
#include "stats/quantile.hpp"

namespace trtdyno::explaining {
namespace {

constexpr double kLeastShare = 0.01;
/// Of the device's limits, what a good kernel reaches.
constexpr double kGoodShare = 0.45;
/// A kernel that is shorter spends most of it starting and ending.
constexpr double kSmallLayerMs = 0.008;

/// An 8-bit layer whose Q did not fuse writes FP32. In FP16 it would compute at half the rate.
double time_over_fp16(const ExplainedLayer& layer) {
  if (!layer.compute_share) return 0;
  const double share = std::max(2 * *layer.compute_share, layer.bandwidth_share.value_or(0));
  return layer.ms * (1 - share / kGoodShare);
}

class Finder {
 public:
  Finder(const Result& result, const ModelWork& work)
      : result_(result), layers_(result.explanation.value_or(Explanation{}).layers), work_(work) {
    for (const NodeWork& node : work.nodes) nodes_.emplace(node.name, &node);
    for (const ExplainedLayer& layer : layers_) {
      total_ms += layer.ms;
      for (const std::string& node : layer.overhead.empty() ? layer.onnx_nodes : Names())
        layers_of_.emplace(node, &layer);
    }
  }

  void look_at_layers(bool gpu) {
    add("reformats",
        gpu ? "Layers copy tensors into another layout or type. At the inputs and outputs, try "
              "--convert-io with --tensor-format; inside, try --rewrite all, or take away the "
              "--layer-precision, "
              "--mark-output or operator that splits the network there"
            : "The runtime copies tensors into another layout or type around operators that have "
              "no kernel for it; only other operators there avoid that",
        [](const ExplainedLayer& layer) { return layer.overhead == "reformat" ? layer.ms : 0; });
    add("constant-work", "Layers work out the same constants on every run; try --rewrite all",
        [&](const ExplainedLayer& layer) { return is_constant(layer) ? layer.ms : 0; });
    std::set<std::string> wider;
    for (const KeptNode& node : result_.precision.not_as_asked) wider.insert(node.node);
    add("unfused-qdq",
        gpu ? "Q/DQ nodes run as layers of their own, or their layers run in a wider type; let "
              "`trtdyno tune` place them, or keep those layers in FP16 with --layer-precision"
            : "Q/DQ nodes run as layers of their own on a CPU; time the model on TensorRT, or in "
              "FP32",
        [&](const ExplainedLayer& layer) {
          if (layer.overhead == "quantise") return layer.ms;
          if (contains(operand_type(layer), "8") && layer.precision.ends_with(">float32"))
            return time_over_fp16(layer);
          return std::ranges::any_of(layer.onnx_nodes,
                                     [&](const std::string& node) { return wider.contains(node); })
                     ? layer.ms / 2
                     : 0;
        });
    if (gpu) look_at_kernels();
  }

  void look_at_run(const GpuRun& run) {
    if (run.with_graph_ms)
      findings.push_back({"launch-bound",
                          {},
                          total_ms - *run.with_graph_ms,
                          "The GPU waits for the host to launch each kernel; leave out "
                          "--no-cuda-graph, and replay a CUDA graph when you deploy"});
    if (const double copies = run.copy_in_ms + run.copy_out_ms; copies > total_ms / 2)
      findings.push_back(
          {"copy-bound",
           {},
           copies + total_ms - std::max({run.copy_in_ms, run.copy_out_ms, total_ms}),
           "Copying the inputs and outputs takes about as long as computing, or longer; overlap "
           "them with --streams 3, or halve the bytes with --convert-io"});
    if (run.with_graph_ms) return;
    add("small-layers",
        "The kernels are too small to fill the GPU; a larger --batch, or --streams 2, gives more "
        "samples a second",
        [](const ExplainedLayer& layer) {
          return layer.overhead.empty() && layer.bytes && layer.ms < kSmallLayerMs
                     ? layer.ms - time_at_limits(layer, kGoodShare)
                     : 0;
        });
  }

  std::vector<Finding> findings;
  double total_ms = 0;

 private:
  /// `saving` gives the milliseconds that the advice would take off a layer.
  void add(const char* kind, const char* advice,
           const std::function<double(const ExplainedLayer&)>& saving) {
    std::multimap<double, const ExplainedLayer*, std::greater<>> concerned;
    for (const ExplainedLayer& layer : layers_) {
      if (const double ms = saving(layer); ms > 0) concerned.emplace(ms, &layer);
    }
    Finding& finding = findings.emplace_back(Finding{.kind = kind, .advice = advice});
    std::set<std::string> listed;
    for (const auto& [ms, layer] : concerned) {
      finding.at_stake_ms += ms;
      for (const std::string& node :
           layer->onnx_nodes.empty() ? Names{layer->name} : layer->onnx_nodes) {
        if (listed.insert(node).second) finding.nodes.push_back(node);
      }
    }
  }

  void look_at_kernels() {
    // FP16 has half the bytes of FP32 and twice the rate of TF32.
    add("fp32-layers", advice_on_fp32(), [](const ExplainedLayer& layer) {
      return layer.overhead.empty() && layer.precision == "float32" && layer.ms > kSmallLayerMs
                 ? layer.ms / 2
                 : 0;
    });
    const std::map<const ExplainedLayer*, double> attention = unfused_attention();
    add("unfused-attention",
        "Attention runs as several kernels, which write out its scores; try --rewrite all with "
        "--precision fp16, and no Q/DQ, pin or output inside it",
        [&](const ExplainedLayer& layer) {
          return attention.contains(&layer) ? attention.at(&layer) : 0;
        });
    // Padded channels may still fill their tiles badly, so half of the time stays.
    const double usual = usual_share();
    add("odd-channels",
        "Channel counts are no multiple of 8, or of 16 in 8 bits, and miss the quickest kernels; "
        "pad them in the model",
        [&](const ExplainedLayer& layer) {
          return has_odd_channels(layer) && layer.compute_share
                     ? layer.ms -
                           std::max({time_at_limits(layer, usual), layer.ms / 2, kSmallLayerMs})
                     : 0;
        });
    if (!result_.recipe.contains("dla-core")) return;
    add("dla-fallback",
        "Layers fell back from the DLA to the GPU; build without --gpu-fallback to see why, and "
        "replace those operators",
        [](const ExplainedLayer& layer) {
          return layer.overhead.empty() && layer.type != "DLA" &&
                         !contains(layer.name, "ForeignNode")
                     ? layer.ms
                     : 0;
        });
  }

  const char* advice_on_fp32() const {
    if (result_.recipe.contains("layer-precision"))
      return "Layers run in FP32; take them out of --layer-precision, and see `trtdyno check`";
    return result_.precision.conversion
               ? "Layers stayed in FP32 when the rest was converted; pin them with "
                 "--layer-precision NAME:fp16, and see `trtdyno check`"
               : "Layers run in FP32; try --precision fp16, or `trtdyno tune` if that breaks the "
                 "budget";
  }

  bool is_constant(const ExplainedLayer& layer) const {
    return layer.overhead.empty() && !layer.onnx_nodes.empty() &&
           std::ranges::all_of(layer.onnx_nodes, [&](const std::string& name) {
             return nodes_.contains(name) && nodes_.at(name)->is_constant;
           });
  }

  /// An image's own three channels are no choice.
  bool has_odd_channels(const ExplainedLayer& layer) const {
    const std::int64_t multiple = contains(operand_type(layer), "8") ? 16 : 8;
    return std::ranges::any_of(layer.onnx_nodes, [&](const std::string& name) {
      return nodes_.contains(name) &&
             std::ranges::any_of(nodes_.at(name)->channels, [&](std::int64_t count) {
               return count > 4 && count % multiple != 0;
             });
    });
  }

  /// How near the limits this model's other convolutions and products come.
  double usual_share() const {
    double ms = 0;
    double least_ms = 0;
    for (const ExplainedLayer& layer : layers_) {
      if (!layer.compute_share || has_odd_channels(layer)) continue;
      ms += layer.ms;
      least_ms += time_at_limits(layer);
    }
    return ms > total_ms / 10 ? least_ms / ms : kGoodShare;
  }

  /// The nodes from a softmax to the nearest product, forwards or backwards. Empty if there is
  /// none.
  std::vector<const NodeWork*> way_to_product(const NodeWork& softmax, bool forwards) const {
    constexpr std::size_t kFurthest = 8;
    std::vector<const NodeWork*> way;
    for (const NodeWork* node = &softmax; way.size() < kFurthest;) {
      std::vector<std::size_t> next;
      for (const std::string& name : forwards ? node->outputs : node->inputs) {
        const ValueSize& value = work_.values.at(name);
        if (forwards) next.insert(next.end(), value.readers.begin(), value.readers.end());
        if (!forwards && value.producer && !value.is_constant) next.push_back(*value.producer);
      }
      if (next.empty()) break;
      node = way.emplace_back(&work_.nodes[next.front()]);
      if (node->op_type == "MatMul")
        return node->channels.empty() ? way : std::vector<const NodeWork*>();
    }
    return {};
  }

  /// A fused kernel takes about as long as one of the two products' own.
  std::map<const ExplainedLayer*, double> unfused_attention() const {
    std::map<const ExplainedLayer*, double> savings;
    for (const NodeWork& node : work_.nodes) {
      std::vector<const NodeWork*> nodes =
          node.op_type == "Softmax" ? way_to_product(node, false) : std::vector<const NodeWork*>();
      const std::vector<const NodeWork*> after = nodes.empty() ? nodes : way_to_product(node, true);
      if (after.empty()) continue;
      nodes.insert(nodes.end(), after.begin(), after.end());
      nodes.push_back(&node);
      std::set<const ExplainedLayer*> kernels;
      for (const NodeWork* one : nodes) {
        if (const auto found = layers_of_.find(one->name); found != layers_of_.end())
          kernels.insert(found->second);
      }
      if (kernels.size() < 2) continue;
      for (const ExplainedLayer* kernel : kernels)
        savings[kernel] = kernel->ms * (1 - 1 / static_cast<double>(kernels.size()));
    }
    return savings;
  }

  const Result& result_;
  std::vector<ExplainedLayer> layers_;
  const ModelWork& work_;
  std::unordered_map<std::string, const NodeWork*> nodes_;
  std::unordered_map<std::string, const ExplainedLayer*> layers_of_;
};

}  // namespace

std::vector<Finding> find_inefficiencies(const Result& result, const ModelWork& work,
                                         const std::optional<GpuRun>& gpu) {
  Finder finder(result, work);
  finder.look_at_layers(gpu.has_value());
  if (gpu) finder.look_at_run(*gpu);
  std::erase_if(finder.findings, [&](const Finding& finding) {
    return !(finding.at_stake_ms >= kLeastShare * finder.total_ms);
  });
  std::ranges::stable_sort(finder.findings, std::greater(), &Finding::at_stake_ms);
  return finder.findings;
}

}  // namespace trtdyno::explaining
