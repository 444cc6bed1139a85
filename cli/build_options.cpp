#include "core/dtype.hpp"
#include "core/names.hpp"
#include "core/units.hpp"
#include "data/shape_grammar.hpp"
#include "option.hpp"

namespace trtdyno::cli {
namespace {

NetworkEdits& edits(Settings& settings) { return settings.options.recipe.edits; }
CalibrationOptions& calibration(Settings& settings) { return settings.options.recipe.calibration; }
BuilderOptions& builder(Settings& settings) { return settings.options.recipe.builder; }

/// Reads `NAME:VALUE,…` into `values`.
template <class Value, class Read>
void add_each(std::map<std::string, Value>& values, const Argument& argument,
              std::string_view example, Read read) {
  for (const auto& [name, text] : data::parse_named(argument.flag(), {argument.value}, example)) {
    add_named(values, {{name, read(text)}}, argument);
  }
}

void add_types(std::map<std::string, DType>& types, const Argument& argument) {
  add_each(types, argument, "conv1:fp32", parse_dtype);
}

void add_switches(std::map<std::string, bool>& switches, const Argument& argument) {
  add_each(switches, argument, "cudnn:off", [&](const std::string& text) {
    require_choice(argument.flag(), text, {"on", "off"});
    return text == "on";
  });
}

void add_names(Names& names, const Argument& argument) {
  std::ranges::copy(data::parse_names(argument.flag(), argument.value), std::back_inserter(names));
}

}  // namespace

const OptionGroup& precision_options() {
  static const OptionGroup group{
      "Precision",
      {
          {"precision", "P",
           "fp32, fp16, bf16, int8, fp8, several joined by +, or best (default: the model as it "
           "is)",
           [](Settings& s, const Argument& a) { s.options.recipe.precision = a.value; }},
          {"precision-method", "NAME", "graph, or builder for TensorRT 8 and 10's own flags",
           [](Settings& s, const Argument& a) { s.options.recipe.precision_method = a.value; }},
          {"layer-precision", "NAME:TYPE...",
           "Pin a node, a layer or an operator, such as Softmax:fp32",
           [](Settings& s, const Argument& a) { add_types(edits(s).layer_precisions, a); }},
          {"convert-io", "", "Give the inputs and outputs the 16-bit type too",
           [](Settings& s, const Argument&) { s.options.recipe.convert_io = true; }},
          {"calib-cache", "FILE",
           "Ranges to read, or else to save: .json, or TensorRT's calibration cache",
           [](Settings& s, const Argument& a) { calibration(s).cache = a.value; }},
          {"timing-only", "",
           "Allow INT8 or FP8 with invented ranges, whose outputs are meaningless",
           [](Settings& s, const Argument&) { s.options.recipe.timing_only = true; }},
      }};
  return group;
}

const OptionGroup& calibration_options() {
  static const OptionGroup group{
      "Precision",
      {
          {"calib", "SOURCE",
           "Real inputs: a folder of images, dataset:imagenette, or a .npy, .npz or Polygraphy "
           ".json file",
           [](Settings& s, const Argument& a) { calibration(s).data = a.value; }},
          {"calib-samples", "N", "How many of them to read (default: 256)",
           [](Settings& s, const Argument& a) {
             calibration(s).samples = to_int(a, 1, 1'000'000'000);
           }},
          {"calib-method", "NAME",
           "least-error (default for INT8), percentile, entropy or minmax (default for FP8)",
           [](Settings& s, const Argument& a) { calibration(s).method = a.value; }},
          {"calib-percentile", "X", "For the percentile method (default: 99.99)",
           [](Settings& s, const Argument& a) { calibration(s).percentile = to_double(a); }},
      }};
  return group;
}

const OptionGroup& network_options() {
  static const OptionGroup group{
      "Network (TensorRT)",
      {
          {"strongly-typed", "", "Take every type from the model",
           [](Settings& s, const Argument&) { s.options.recipe.parse.strongly_typed = true; }},
          {"instance-norm", "KIND", "native or plugin",
           [](Settings& s, const Argument& a) { s.options.recipe.parse.instance_norm = a.value; }},
          {"mark-output", "NAME...", "Make a tensor an output; '*' marks all",
           [](Settings& s, const Argument& a) { add_names(edits(s).mark_outputs, a); }},
          {"exclude-output", "NAME...", "Take a tensor out of the outputs",
           [](Settings& s, const Argument& a) { add_names(edits(s).exclude_outputs, a); }},
          {"tensor-type", "NAME:TYPE...", "Set a tensor's type",
           [](Settings& s, const Argument& a) { add_types(edits(s).tensor_types, a); }},
          {"tensor-format", "NAME:FORMAT...",
           "An input's or output's memory formats, such as hwc8 or linear+chw4",
           [](Settings& s, const Argument& a) {
             add_each(edits(s).tensor_formats, a, "images:hwc8",
                      [](const std::string& text) { return split(text, "+"); });
           }},
          {"debug-tensor", "NAME...", "Mark a tensor for `run --dump-debug`",
           [](Settings& s, const Argument& a) { add_names(edits(s).debug_tensors, a); }},
          {"debug-unfused", "", "Mark every tensor that survives fusion likewise",
           [](Settings& s, const Argument&) { edits(s).debug_unfused = true; }},
      }};
  return group;
}

// NOLINTNEXTLINE(readability-function-size): a table
const OptionGroup& builder_options() {
  static const OptionGroup group{
      "Builder (TensorRT)",
      {
          {"profile", "NAME:RANGE...",
           "An optimisation profile, such as x:1x8..4x8..16x8 (min..opt..max); repeat for more",
           [](Settings& s, const Argument& a) {
             builder(s).profiles.push_back(data::parse_profile(a.flag(), a.value));
           }},
          {"opt-level", "N", "The optimisation level, 0 to 5",
           [](Settings& s, const Argument& a) { builder(s).optimization_level = to_int(a, 0, 5); }},
          {"memory-pool", "POOL:SIZE...", "A pool's limit, such as workspace:2GiB",
           [](Settings& s, const Argument& a) {
             add_each(builder(s).memory_pools, a, "workspace:2GiB",
                      [&](const std::string& text) { return parse_bytes(a.flag(), text); });
           }},
          {"no-tf32", "", "Keep FP32 from being computed as TF32",
           [](Settings& s, const Argument&) { builder(s).tf32 = false; }},
          {"sparsity", "", "Use sparse kernels where the weights are 2:4 sparse",
           [](Settings& s, const Argument&) { builder(s).sparsity = true; }},
          {"direct-io", "", "Forbid reformatting at the inputs and outputs",
           [](Settings& s, const Argument&) { builder(s).direct_io = true; }},
          {"tactic-source", "NAME:on|off...", "Turn a tactic source on or off, such as cudnn:off",
           [](Settings& s, const Argument& a) { add_switches(builder(s).tactic_sources, a); }},
          {"preview", "NAME:on|off...", "Turn a preview feature on or off",
           [](Settings& s, const Argument& a) { add_switches(builder(s).preview_features, a); }},
          {"profiling-verbosity", "LEVEL",
           "What the engine keeps of its layers: detailed (default), names or none",
           [](Settings& s, const Argument& a) { builder(s).profiling_verbosity = a.value; }},
          {"version-compatible", "", "Build an engine that later TensorRT releases load",
           [](Settings& s, const Argument&) { builder(s).version_compatible = true; }},
          {"exclude-lean-runtime", "", "Leave the lean runtime out of such an engine",
           [](Settings& s, const Argument&) { builder(s).exclude_lean_runtime = true; }},
          {"hardware-compatible", "LEVEL", "ampere-plus or same-compute-capability",
           [](Settings& s, const Argument& a) { builder(s).hardware_compatibility = a.value; }},
          {"target-gpu", "NAME...", "TensorRT-RTX's targets, such as sm89 or current",
           [](Settings& s, const Argument& a) { add_names(builder(s).target_gpus, a); }},
          {"gpu-fallback", "", "Run on the GPU what the DLA cannot",
           [](Settings& s, const Argument&) { builder(s).gpu_fallback = true; }},
          {"timing-cache", "FILE", "A timing cache to read and add to",
           [](Settings& s, const Argument& a) { s.options.cache.timing_cache = a.value; }},
          {"fresh", "", "Build even if the engine is cached",
           [](Settings& s, const Argument&) { s.options.cache.fresh = true; }},
          {"no-cache", "", "Neither read nor write the engine cache",
           [](Settings& s, const Argument&) { s.options.cache.engines = false; }},
      }};
  return group;
}

}  // namespace trtdyno::cli
