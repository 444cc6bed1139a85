#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/tensor.hpp"

namespace nvinfer1 {
class IBuilderConfig;
class INetworkDefinition;
}  // namespace nvinfer1

// How TensorRT turns a model into an engine. Choices given as strings take the words of the
// matching command-line option, which docs/building.md lists.
namespace trtdyno {

/// The shapes that an input may take or, for a shape-tensor input, its values.
struct ShapeRange {
  Shape min;
  Shape opt;
  Shape max;
};

/// An optimisation profile, by input name. A name may hold one `*`.
using Profile = std::map<std::string, ShapeRange>;

struct ParseOptions {
  /// Take every type from the model. Always so on TensorRT 11 and TensorRT-RTX.
  bool strongly_typed = false;
  /// "native" or "plugin"; empty leaves it to the parser.
  std::string instance_norm;
  /// The parser's other flags, such as "adjust-for-dla".
  std::map<std::string, bool> flags;
};

/// Changes to the parsed network. A name may hold one `*`.
struct NetworkEdits {
  /// Tensors to add to the outputs; "*" adds every one that can be an output.
  std::vector<std::string> mark_outputs;
  /// Tensors to take out of the outputs, after marking.
  std::vector<std::string> exclude_outputs;
  /// By layer or node. Where the graph is rewritten, also by operator.
  std::map<std::string, DType> layer_precisions;
  std::map<std::string, DType> tensor_types;
  /// The memory formats allowed for an input or output, such as "hwc8".
  std::map<std::string, std::vector<std::string>> tensor_formats;
  /// Tensors whose values an Inferencer can return without their being outputs.
  std::vector<std::string> debug_tensors;
  /// Makes a debug tensor of every tensor that survives fusion.
  bool debug_unfused = false;
  /// Called on the live network before the edits above. Needs the native driver.
  std::function<void(nvinfer1::INetworkDefinition&)> on_network;
};

struct BuilderOptions {
  /// Empty makes one profile that holds just the shapes from InputOptions.
  std::vector<Profile> profiles;
  std::optional<int> optimization_level;
  /// Limits in bytes, by pool, such as "workspace".
  std::map<std::string, std::uint64_t> memory_pools;
  bool tf32 = true;
  bool sparsity = false;
  bool direct_io = false;
  /// Sources to turn on or off; the others keep TensorRT's default.
  std::map<std::string, bool> tactic_sources;
  std::map<std::string, bool> preview_features;
  /// "detailed" (when empty), "names" or "none": what the engine remembers of its layers.
  std::string profiling_verbosity;
  bool version_compatible = false;
  /// Leaves the lean runtime out of a version-compatible engine.
  bool exclude_lean_runtime = false;
  /// "ampere-plus" or "same-compute-capability"; empty builds for this GPU model alone.
  std::string hardware_compatibility;
  /// TensorRT-RTX's targets, such as "sm89" or "current"; empty means all that it supports.
  std::vector<std::string> target_gpus;
  /// Lets layers that the DLA cannot run go to the GPU.
  bool gpu_fallback = false;
  /// Called on the live configuration after the options above. Needs the native driver.
  std::function<void(nvinfer1::IBuilderConfig&)> on_config;
  /// Lets the engine take other weights when it is loaded.
  bool refittable = false;
  /// Leaves the weights out of the engine, which then loads only with LoadOptions::refit.
  bool strip_weights = false;
  /// Lets the weights stay in the host's memory. See LoadOptions::weight_budget.
  bool weight_streaming = false;
  /// Plugin libraries that go into the engine.
  std::vector<std::string> embedded_plugins;
  /// False leaves out of a version-compatible engine the plugin libraries that the parser used.
  bool embed_parsed_plugins = true;
  /// "gpu" or "dla", by layer.
  std::map<std::string, std::string> layer_devices;
  /// TensorRT's flags that have no option of their own, such as "strict-nans".
  std::map<std::string, bool> flags;
  /// How often each kernel is timed.
  std::optional<int> timing_iterations;
  std::optional<int> max_aux_streams;
  std::optional<int> max_tactics;
  std::optional<int> tiling_level;
  std::optional<std::int64_t> tiling_l2_bytes;
  /// "windows-amd64"; empty builds for this platform.
  std::string runtime_platform;
};

/// Where the ranges for INT8 and FP8 come from.
struct CalibrationOptions {
  /// As DataOptions::source. FP16 and BF16 take their samples from it too.
  std::string data;
  /// Evenly spread over the data; 256 by default.
  std::optional<std::size_t> samples;
  /// "least-error", "percentile", "entropy" or "minmax". By default the first for INT8, and the
  /// last for FP8.
  std::string method;
  /// 99.99 by default.
  std::optional<double> percentile;
  /// Ranges are read from this file, or else saved to it: as JSON if its name ends in ".json", and
  /// otherwise as TensorRT's calibration cache.
  std::filesystem::path cache;

  bool operator==(const CalibrationOptions&) const = default;
};

struct Recipe {
  /// "fp32", "fp16", "bf16", "int8" or "fp8", or several joined by "+", or "best".
  /// Empty keeps the model as it is.
  std::string precision;
  /// Allows INT8 with invented ranges: the engine's outputs are then meaningless.
  bool timing_only = false;
  ParseOptions parse;
  NetworkEdits edits;
  BuilderOptions builder;
  /// "graph" rewrites the ONNX, and "builder" sets TensorRT's flags. By default, the second where
  /// it is offered and needs no calibration.
  std::string precision_method;
  /// Gives the inputs and outputs the 16-bit type too.
  bool convert_io = false;
  CalibrationOptions calibration;
  /// False delivers a lower precision without comparing its outputs with the model's own.
  bool check = true;
  /// "none", "repair" or "all". Empty is "repair", but convert() then rewrites only for a `target`.
  std::string rewrite;
  /// For convert(): the release to repair for, such as "tensorrt-8.5".
  std::string target;
};

}  // namespace trtdyno
