#include "runtime/recipe_options.hpp"

#include "runtime/recipe_members.hpp"

namespace trtdyno::runtime {
namespace {

std::vector<RecipeOption> precision_rows() {
  using namespace members;
  return {
      {"precision", "P",
       "fp32, fp16, bf16, int8, fp8, int4, several joined by +, or best (default: as it is)",
       text(&Recipe::precision)},
      {"precision-method", "NAME", "graph, or builder for TensorRT 8 and 10's own flags",
       text(&Recipe::precision_method)},
      {"layer-precision", "NAME:TYPE...",
       "Pin a node, a layer or an operator, such as Softmax:fp32",
       named(&NetworkEdits::layer_precisions, "conv1:fp32")},
      {"convert-io", "", "Give the inputs and outputs the 16-bit type too",
       flag(&Recipe::convert_io)},
      {"calib-cache", "FILE",
       "Ranges to read, or else to save: .json, or TensorRT's calibration cache",
       text(&CalibrationOptions::cache)},
      {"timing-only", "", "Allow INT8 or FP8 with invented ranges, whose outputs are meaningless",
       flag(&Recipe::timing_only)},
      {"no-check", "", "Deliver a converted or rewritten model without comparing its outputs",
       flag(&Recipe::check)},
  };
}

std::vector<RecipeOption> calibration_rows() {
  using namespace members;
  return {
      {"calib", "SOURCE",
       "Real inputs: images, .npy or .npz files, Polygraphy .json, or dataset:imagenette",
       text(&CalibrationOptions::data)},
      {"calib-samples", "N", "How many of them to read (default: 256)",
       integer(&CalibrationOptions::samples, 1, 1'000'000'000)},
      {"calib-method", "NAME",
       "least-error (default for INT8), percentile, entropy or minmax (default for FP8)",
       text(&CalibrationOptions::method)},
      {"calib-percentile", "X", "For the percentile method (default: 99.99)",
       number(&CalibrationOptions::percentile)},
  };
}

std::vector<RecipeOption> network_rows() {
  using namespace members;
  return {
      {"strongly-typed", "", "Take every type from the model", flag(&ParseOptions::strongly_typed)},
      {"instance-norm", "KIND", "native or plugin", text(&ParseOptions::instance_norm)},
      {"parser-flag", "NAME:on|off...", "One of the parser's flags, such as adjust-for-dla:on",
       named(&ParseOptions::flags, "adjust-for-dla:on")},
      {"mark-output", "NAME...", "Make a tensor an output; '*' marks all",
       names(&NetworkEdits::mark_outputs)},
      {"exclude-output", "NAME...", "Take a tensor out of the outputs",
       names(&NetworkEdits::exclude_outputs)},
      {"tensor-type", "NAME:TYPE...", "Set a tensor's type",
       named(&NetworkEdits::tensor_types, "conv1:fp32")},
      {"tensor-format", "NAME:FORMAT...",
       "An input's or output's memory formats, such as hwc8 or linear+chw4",
       named(&NetworkEdits::tensor_formats, "images:hwc8")},
      {"debug-tensor", "NAME...", "Mark a tensor for `run --dump-debug`",
       names(&NetworkEdits::debug_tensors)},
      {"debug-unfused", "", "Mark every tensor that survives fusion likewise",
       flag(&NetworkEdits::debug_unfused)},
  };
}

std::vector<RecipeOption> builder_rows() {
  using namespace members;
  return {
      {"profile", "NAME:RANGE...",
       "An optimisation profile, such as x:1x8..4x8..16x8 (min..opt..max); repeat for more",
       profiles(&BuilderOptions::profiles)},
      {"opt-level", "N", "The optimisation level, 0 to 5",
       integer(&BuilderOptions::optimization_level, 0, 5)},
      {"memory-pool", "POOL:SIZE...", "A pool's limit, such as workspace:2GiB",
       named(&BuilderOptions::memory_pools, "workspace:2GiB")},
      {"no-tf32", "", "Keep FP32 from being computed as TF32", flag(&BuilderOptions::tf32)},
      {"sparsity", "", "Use sparse kernels where the weights are 2:4 sparse",
       flag(&BuilderOptions::sparsity)},
      {"direct-io", "", "Forbid reformatting at the inputs and outputs",
       flag(&BuilderOptions::direct_io)},
      {"tactic-source", "NAME:on|off...", "Turn a tactic source on or off, such as cudnn:off",
       named(&BuilderOptions::tactic_sources, "cudnn:off")},
      {"preview", "NAME:on|off...", "Turn a preview feature on or off",
       named(&BuilderOptions::preview_features, "cudnn:off")},
      {"profiling-verbosity", "LEVEL",
       "What the engine keeps of its layers: detailed (default), names or none",
       text(&BuilderOptions::profiling_verbosity)},
      {"version-compatible", "", "Build an engine that later TensorRT releases load",
       flag(&BuilderOptions::version_compatible)},
      {"exclude-lean-runtime", "", "Leave the lean runtime out of such an engine",
       flag(&BuilderOptions::exclude_lean_runtime)},
      {"hardware-compatible", "LEVEL", "ampere-plus or same-compute-capability",
       text(&BuilderOptions::hardware_compatibility)},
      {"target-gpu", "NAME...", "TensorRT-RTX's targets, such as sm89 or current",
       names(&BuilderOptions::target_gpus)},
      {"gpu-fallback", "", "Run on the GPU what the DLA cannot",
       flag(&BuilderOptions::gpu_fallback)},
  };
}

std::vector<RecipeOption> content_rows() {
  using namespace members;
  return {
      {"refittable", "", "Build an engine that takes other weights, with --refit",
       flag(&BuilderOptions::refittable)},
      {"strip-weights", "", "Leave the weights out; the engine then loads with --refit",
       flag(&BuilderOptions::strip_weights)},
      {"weight-streaming", "", "Let the weights stay on the host, as --weight-budget says",
       flag(&BuilderOptions::weight_streaming)},
      {"embed-plugin", "FILE...", "Put a plugin library into the engine",
       names(&BuilderOptions::embedded_plugins)},
      {"no-parsed-plugins", "",
       "Leave the parser's plugin libraries out of a version-compatible engine",
       flag(&BuilderOptions::embed_parsed_plugins)},
      {"runtime-platform", "NAME", "Build for another platform: windows-amd64",
       text(&BuilderOptions::runtime_platform)},
  };
}

std::vector<RecipeOption> tactic_rows() {
  using namespace members;
  return {
      {"layer-device", "NAME:gpu|dla...", "Where a layer runs, with --dla-core",
       named(&BuilderOptions::layer_devices, "conv1:gpu")},
      {"builder-flag", "NAME:on|off...", "Another of TensorRT's flags, such as strict-nans:on",
       named(&BuilderOptions::flags, "strict-nans:on")},
      {"timing-iterations", "N", "How often the builder times each kernel",
       integer(&BuilderOptions::timing_iterations, 1, 1'000'000)},
      {"max-aux-streams", "N", "The most further streams for one inference",
       integer(&BuilderOptions::max_aux_streams, 0, 1024)},
      {"max-tactics", "N", "The most kernels to time for a layer",
       integer(&BuilderOptions::max_tactics, 1, 1'000'000)},
      {"tiling-level", "N", "How long to search for tilings, 0 to 3",
       integer(&BuilderOptions::tiling_level, 0, 3)},
      {"tiling-l2-bytes", "N", "How much of the L2 cache a tiling may count on",
       integer(&BuilderOptions::tiling_l2_bytes, 0, INT64_MAX)},
  };
}

std::vector<RecipeOption> all_builder_rows() {
  std::vector<RecipeOption> rows = builder_rows();
  for (const auto& more : {content_rows(), tactic_rows()})
    rows.insert(rows.end(), more.begin(), more.end());
  return rows;
}

std::vector<RecipeOption> callback_rows() {
  return {{"on_network", "", "", members::callback(&NetworkEdits::on_network)},
          {"on_config", "", "", members::callback(&BuilderOptions::on_config)}};
}

}  // namespace

const std::map<RecipePart, std::vector<RecipeOption>>& recipe_options() {
  static const std::map<RecipePart, std::vector<RecipeOption>> parts{
      {RecipePart::precision, precision_rows()},
      {RecipePart::rewrite,
       {{"rewrite", "LEVEL",
         "none, repair (default: what this TensorRT would refuse or misread) or all (simplify too)",
         members::text(&Recipe::rewrite)}}},
      {RecipePart::target,
       {{"target", "RELEASE", "Repair for this, such as tensorrt-8.5 or tensorrt-rtx-1.6",
         members::text(&Recipe::target)}}},
      {RecipePart::calibration, calibration_rows()},
      {RecipePart::network, network_rows()},
      {RecipePart::builder, all_builder_rows()},
      {RecipePart::callbacks, callback_rows()}};
  return parts;
}

OptionValues options_of(const Recipe& recipe) {
  OptionValues values;
  for (const auto& [part, options] : recipe_options()) {
    for (const RecipeOption& option : options) {
      if (auto value = option.member.spell(recipe)) values[option.name] = std::move(*value);
    }
  }
  return values;
}

std::string spell_options(const OptionValues& options) {
  const Names callbacks = names_of(recipe_options().at(RecipePart::callbacks));
  Names words;
  for (const auto& [name, value] : options) {
    words.push_back(holds(callbacks, name) ? name : "--" + name);
    if (!value.empty()) words.push_back(value);
  }
  return printable(shell_line(words));
}

bool has_callbacks(const Recipe& recipe) {
  return recipe.edits.on_network || recipe.builder.on_config;
}

}  // namespace trtdyno::runtime
