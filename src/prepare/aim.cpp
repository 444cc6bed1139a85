#include "prepare/aim.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/dimension_roles.hpp"
#include "data/input_plan.hpp"
#include "data/profiles.hpp"
#include "precision/formats.hpp"
#include "rewrite/symbols.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::prepare {
namespace {

Names named_in(const NetworkEdits& edits) {
  Names named = keys_of(edits.layer_precisions);
  for (const Names& more : {edits.mark_outputs, edits.debug_tensors, keys_of(edits.tensor_types)})
    named.insert(named.end(), more.begin(), more.end());
  return named;
}

/// `tune` and `best` try 8 bits if they have samples to calibrate on.
bool may_quantise(const Recipe& recipe) {
  return holds(Names{"", "best"}, recipe.precision) ? !recipe.calibration.data.empty()
                                                    : precision::is_quantised(recipe.precision);
}

/// With -1 where the user has said nothing.
Profile shapes_given(const Signature& signature, const InputOptions& inputs) {
  const auto shapes = expand_keys("--shape", "input", inputs.shapes, names_of(signature.inputs));
  auto sizes = inputs.dims;
  for (const Port& input : signature.inputs) {
    for (std::size_t axis = 0; shapes.contains(input.name) && axis < shapes.at(input.name).size();
         ++axis) {
      if (rewrite::is_telling_name(input.dim_name(axis)))
        sizes.emplace(input.dim_name(axis), shapes.at(input.name)[axis]);
    }
  }
  Profile given;
  for (const Port& input : signature.inputs) {
    Shape shape = shapes.contains(input.name) ? shapes.at(input.name) : input.shape;
    for (std::size_t axis = 0; axis < std::min(shape.size(), input.shape.size()); ++axis) {
      if (shape[axis] >= 0) continue;
      if (sizes.contains(input.dim_name(axis))) shape[axis] = sizes.at(input.dim_name(axis));
      if (inputs.batch && data::is_batch_axis(input, axis)) shape[axis] = *inputs.batch;
    }
    if (input.rank_known || !shape.empty()) given[input.name] = {shape, shape, shape};
  }
  return given;
}

}  // namespace

rewrite::Aim aim_for_file(const Model& model, const Options& options) {
  const Recipe& recipe = options.recipe;
  if (recipe.rewrite == "none") return {};
  if (recipe.rewrite.empty() && recipe.target.empty())
    return {.quantises = may_quantise(recipe), .named = named_in(recipe.edits)};
  return {.target = rewrite::Target(recipe.target.empty() ? "tensorrt" : recipe.target),
          .simplifies = recipe.rewrite == "all",
          .quantises = may_quantise(recipe),
          .shapes = shapes_given(runtime::onnx_of(model).signature, options.inputs),
          .named = named_in(recipe.edits),
          .pins = recipe.rewrite == "all"};
}

rewrite::Aim aim_for(const Options& options, const runtime::Capabilities& can) {
  const Recipe& recipe = options.recipe;
  if (!recipe.target.empty())
    reject("--target is for `convert`: a build repairs for the TensorRT that it has; leave it out");
  if (recipe.rewrite == "none") return {};
  return {.target = can.target.empty() ? std::nullopt : std::optional(rewrite::Target(can.target)),
          .simplifies = recipe.rewrite == "all",
          .quantises = may_quantise(recipe),
          .named = named_in(recipe.edits)};
}

Profile enclosing_shapes(const Signature& signature, const std::vector<Profile>& profiles) {
  Profile all;
  for (const Profile& profile : profiles) {
    for (const Port& input : signature.inputs) {
      if (!profile.contains(input.name) || data::ranges_over_values(input)) continue;
      const ShapeRange& range = profile.at(input.name);
      ShapeRange& whole = all.try_emplace(input.name, range).first->second;
      data::widen(whole, range.min);
      data::widen(whole, range.max);
    }
  }
  return all;
}

rewrite::Aim aim_for(const Model& model, const Options& options, const runtime::Backend& backend,
                     const std::vector<Profile>& profiles) {
  rewrite::Aim aim = aim_for(options, backend.capabilities());
  if (!aim.target) return aim;
  const graph::OnnxModel& onnx = runtime::onnx_of(model);
  aim.shapes = profiles.empty() ? shapes_given(onnx.signature, options.inputs)
                                : enclosing_shapes(onnx.signature, profiles);
  std::set<std::string> plugins;
  if (backend.has_plugin(rewrite::kInstanceNormPlugin))
    plugins.insert(rewrite::kInstanceNormPlugin);
  for (const auto& [id, use] : onnx.operators) {
    if (backend.has_plugin(id.type)) plugins.insert(id.type);
  }
  aim.plugins = std::move(plugins);
  return aim;
}

}  // namespace trtdyno::prepare
