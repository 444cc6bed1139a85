#include "trtexec/translate.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/units.hpp"
#include "data/shape_grammar.hpp"
#include "graph/values.hpp"
#include "precision/formats.hpp"
#include "runtime/model_data.hpp"
#include "trtexec/builder_flags.hpp"

namespace trtdyno::cli::trtexec {
namespace {

using Shapes = std::map<std::string, Shape>;

Shapes shapes_in(const std::string& flag, const std::string& text, const std::vector<Port>& ports) {
  return text.empty()
             ? Shapes()
             : expand_keys(flag, "input", data::parse_values(flag, {text}), names_of(ports));
}

/// A missing end is copied from another, and --shapes stands in for --optShapes.
Profile profile_of(Flags::Shapes given, const Flags& flags, const std::vector<Port>& ports) {
  if (!given.contains("optShapes")) given["optShapes"] = flags.text("shapes");
  Profile profile;
  for (const auto& [flag, end] : {std::pair{"optShapes", &ShapeRange::opt},
                                  {"maxShapes", &ShapeRange::max},
                                  {"minShapes", &ShapeRange::min}}) {
    for (const auto& [name, shape] : shapes_in(std::string("--") + flag, given[flag], ports))
      profile.try_emplace(name, ShapeRange{shape, shape, shape}).first->second.*end = shape;
  }
  return profile;
}

/// -2 keeps all the weights on the GPU, and a bare number counts bytes.
std::string weight_budget_in(const Flags& flags) {
  const std::string budget = flags.text("weightStreamingBudget");
  if (budget == "-1") return "auto";
  if (budget == "-2") return "";
  return to_number(budget) ? budget + "B" : budget;
}

void add_precision(const Flags& flags, const Host& host, const graph::OnnxModel& model,
                   Recipe& recipe, Log& log) {
  Names parts;
  for (const std::string type : {"fp16", "bf16", "int8", "fp8", "int4"}) {
    if (flags.has(type) || (flags.has("best") && (type == "fp16" || type == "int8")))
      parts.push_back(type);
  }
  const bool quantises = precision::is_quantised(join(parts, "+")) && !model.quantised();
  if (parts.size() == 1 && quantises) parts.insert(parts.begin(), "fp32");
  recipe.precision = join(parts, "+");
  recipe.calibration.cache = flags.text("calib");
  recipe.timing_only =
      quantises && !flags.has("calib") && (holds(parts, "int8") || holds(parts, "fp8"));
  recipe.parse.strongly_typed = flags.has("stronglyTyped") && !host.is_onnxruntime();
  if (flags.has("calib") && host.weak_typing() && !recipe.parse.strongly_typed)
    recipe.precision_method = "builder";
  const std::string constraints =
      flags.has("precisionConstraints") ? flags.text("precisionConstraints") : "none";
  require_choice("--precisionConstraints", constraints, {"none", "obey", "prefer"});
  if (constraints == "none" && (flags.has("layerPrecisions") || flags.has("layerOutputTypes")))
    reject(
        "--layerPrecisions and --layerOutputTypes do nothing without --precisionConstraints=obey; "
        "add that");
  if (constraints == "prefer")
    log.warn(
        "--precisionConstraints=prefer is taken as obey, so a layer with no such kernel fails the "
        "build.");
  for (const auto& [layer, type] :
       data::parse_named("--layerPrecisions", flags.all("layerPrecisions"), "conv1:fp32"))
    recipe.edits.layer_precisions[layer] = parse_dtype(type);
}

void add_output_types(const Flags& flags, const graph::OnnxModel& model, NetworkEdits& edits) {
  if (!flags.has("layerOutputTypes")) return;
  const auto given = expand_keys(
      "--layerOutputTypes", "layer",
      data::parse_named("--layerOutputTypes", flags.all("layerOutputTypes"), "conv1:fp32"),
      model.node_names);
  std::map<std::string, std::size_t> seen;
  for (const graph::Value& value : graph::list_values(*model.graph)) {
    if (!given.contains(value.node)) continue;
    const Names types = split(given.at(value.node), "+");
    const std::size_t place = std::min(seen[value.node]++, types.size() - 1);
    if (is_floating(value.dtype.value_or(DType::float32)))
      edits.tensor_types[value.name] = parse_dtype(types[place]);
  }
}

/// "fp16:chw+hwc8" or "chw", for each tensor in order, or one for all.
void add_formats(const Flags& flags, const std::string& flag, const std::vector<Port>& ports,
                 NetworkEdits& edits) {
  const Names entries = flags.list(flag);
  if (entries.size() > 1 && entries.size() != ports.size())
    reject("--{}: expected one format, or one for each of {}", flag,
           plural(ports.size(), "tensor"));
  for (std::size_t at = 0; !entries.empty() && at < ports.size(); ++at) {
    const Names parts = split(entries[at % entries.size()], ":");
    if (parts.size() > 1 && parse_dtype(parts.front()) != ports[at].dtype)
      edits.tensor_types[ports[at].name] = parse_dtype(parts.front());
    Names formats = split(parts.back(), "+");
    std::ranges::replace(formats, "chw", "linear");
    if (formats != Names{"linear"}) edits.tensor_formats[ports[at].name] = formats;
  }
}

void add_types(const Flags& flags, const Host& host, const graph::OnnxModel& model,
               Recipe& recipe) {
  const auto& [inputs, outputs] = model.signature;
  auto& types = recipe.edits.tensor_types;
  add_formats(flags, "inputIOFormats", inputs, recipe.edits);
  add_formats(flags, "outputIOFormats", outputs, recipe.edits);
  const auto becomes_half = [&](const Port& port) {
    return types.contains(port.name) ? types.at(port.name) == DType::float16
                                     : port.dtype != DType::float32;
  };
  if (!host.weak_typing() && !types.empty() && flags.has("fp16") &&
      std::ranges::all_of(inputs, becomes_half) && std::ranges::all_of(outputs, becomes_half)) {
    recipe.convert_io = true;
    types.clear();
  }
  add_output_types(flags, model, recipe.edits);
}

void add_profiles(const Flags& flags, const std::vector<Port>& ports, Options& options, Log& log) {
  std::vector<Profile>& profiles = options.recipe.builder.profiles;
  for (const auto& [number, given] : flags.profiles()) {
    if (number != std::ssize(profiles))
      reject("--profile={} is missing; number the profiles from 0", profiles.size());
    profiles.push_back(profile_of(given, flags, ports));
  }
  std::vector<Port> ranged = ports;
  if (const auto used = static_cast<std::size_t>(options.load.profile); used < profiles.size()) {
    for (const auto& [name, range] : profiles[used]) find_named(ranged, name)->shape_range = range;
  }
  add_run_shapes(flags, ranged, true, options.inputs, log);
}

}  // namespace

void add_run_shapes(const Flags& flags, const std::vector<Port>& ports, bool keeps_optimum,
                    InputOptions& inputs, Log& log) {
  Shapes given = shapes_in("--shapes", flags.text("shapes"), ports);
  if (!flags.has("shapes") && flags.has("loadEngine") && flags.profiles().contains(0))
    given = shapes_in("--optShapes", Flags::Shapes(flags.profiles().at(0))["optShapes"], ports);
  for (const Port& port : ports) {
    if (given.contains(port.name)) {
      (port.use.sets_shapes ? inputs.values : inputs.shapes)[port.name] = given.at(port.name);
    } else if (holds(port.shape, -1) && !(keeps_optimum && port.shape_range)) {
      Shape& shape = inputs.shapes[port.name] = port.shape;
      std::ranges::replace(shape, -1, 1);
      log.warn(
          fmt::format("Dynamic dimensions required for input: {}, but no shapes were provided. "
                      "Automatically overriding shape to: {}",
                      port.name, format_shape(shape)));
    }
  }
  const auto files =
      data::parse_named("--loadInputs", flags.all("loadInputs"), "images:images.bin");
  for (const auto& [name, file] : expand_keys("--loadInputs", "input", files, names_of(ports)))
    inputs.files.push_back({name, file});
}

Options options_for(const Flags& flags, const Host& host, const Model& model, Log& log) {
  Options options{.backend = {.name = host.backend},
                  .inputs = {.generated = true},
                  .load = {.profile = flags.count("useProfile", 0),
                           .lean_runtime = flags.text("leanDLLPath"),
                           .refit = flags.text("refitFromOnnx"),
                           .weight_budget = weight_budget_in(flags)},
                  .observer = log.observer()};
  if (flags.has("device") && (!host.on_cpu() || flags.count("device", 0) > 0))
    options.backend.device = flags.count("device", 0);
  if (flags.has("useDLACore")) options.backend.dla_core = flags.count("useDLACore", 0);
  for (const std::string& plugin : flags.all("staticPlugins"))
    options.backend.plugins.emplace_back(plugin);
  for (const std::string& plugin : flags.all("dynamicPlugins"))
    options.backend.dynamic_plugins.emplace_back(plugin);
  const auto& onnx = runtime::data_of(model).onnx;
  if (!onnx) {
    options.load.allow_host_code = flags.has("versionCompatible");
    return options;
  }
  if (!host.is_onnxruntime() && host.release().uses_timing_cache()) {
    options.cache.timing_cache = flags.text("timingCacheFile");
  } else if (flags.has("timingCacheFile")) {
    log.warn(fmt::format(
        "{} has no timing cache, so --timingCacheFile is neither read nor written.", host.backend));
  }
  options.cache.engines = !flags.has("noBuilderCache");
  options.recipe = recipe_for(flags, host);
  add_precision(flags, host, *onnx, options.recipe, log);
  add_types(flags, host, *onnx, options.recipe);
  add_profiles(flags, onnx->signature.inputs, options, log);
  if (host.is_onnxruntime() && !options.recipe.builder.profiles.empty()) {
    for (const auto& [name, range] : options.recipe.builder.profiles.front())
      options.inputs.shapes.try_emplace(name, range.opt);
    options.recipe.builder.profiles.clear();
  }
  return options;
}

}  // namespace trtdyno::cli::trtexec
