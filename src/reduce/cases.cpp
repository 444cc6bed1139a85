#include "reduce/cases.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "graph/values.hpp"
#include "prepare/aim.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/real_inputs.hpp"
#include "prepare/runners.hpp"
#include "rewrite/passes.hpp"
#include "rewrite/shapes.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::reduce {
namespace {

/// Integers that are no more than this are shapes or axes, which a parser wants to know.
constexpr std::size_t kMostInShape = 16;

void keep_names_in(const graph::OnnxModel& model, Options& options) {
  Names known = model.node_names;
  for (const graph::Value& value : graph::list_values(*model.graph))
    known.insert(known.end(), {value.name, value.op_type});
  std::ranges::move(names_of(model.signature.inputs), std::back_inserter(known));
  const auto is_gone = [&](const std::string& pattern) {
    return std::ranges::none_of(known,
                                [&](const std::string& name) { return matches(pattern, name); });
  };
  const auto key_is_gone = [&](const auto& entry) { return is_gone(entry.first); };
  NetworkEdits& edits = options.recipe.edits;
  std::erase_if(edits.layer_precisions, key_is_gone);
  std::erase_if(edits.tensor_types, key_is_gone);
  std::erase_if(edits.tensor_formats, key_is_gone);
  std::erase_if(edits.mark_outputs, is_gone);
  std::erase_if(edits.debug_tensors, is_gone);
  edits.exclude_outputs.clear();
}

}  // namespace

CaseMaker::CaseMaker(const Model& model, Options options, Reporter reporter)
    : options_(std::move(options)),
      reporter_(std::move(reporter)),
      graph_(rewrite::inline_functions(*runtime::onnx_of(model).graph)),
      nodes_(graph::working_nodes(graph_)) {
  const Signature& signature = runtime::onnx_of(model).signature;
  options_ = prepare::read_real_inputs(model, signature, options_, reporter_).options;
  const data::InputPlan plan = prepare::plan_inputs(signature, options_, reporter_);
  inputs_ = plan.make(signature.inputs);
  graph_.infer_types();
  Profile shapes = prepare::enclosing_shapes(signature, plan.profiles());
  for (auto& [name, range] : shapes) range.opt = plan.shapes().at(name);
  rewrite::Evaluator evaluator = prepare::cpu_evaluator();
  least_ = rewrite::shapes_at(graph_, shapes, &ShapeRange::min, evaluator);
  usual_ = rewrite::shapes_at(graph_, shapes, &ShapeRange::opt, evaluator);
  most_ = rewrite::shapes_at(graph_, shapes, &ShapeRange::max, evaluator);
}

/// Zeros, where the nodes before them do not run on the CPU.
TensorMap CaseMaker::values_for(const std::vector<Port>& inputs) const {
  TensorMap values;
  Names inner;
  for (const Port& input : inputs)
    inputs_.contains(input.name) ? void(values.emplace(input.name, inputs_.at(input.name)))
                                 : inner.push_back(input.name);
  if (inner.empty()) return values;
  try {
    const Model before = runtime::model_of(
        graph::excerpt(graph_, graph::ancestors_of(graph_, nodes_, inner), inner));
    data::Batch batch{{}, {0}, 1};
    for (const Port& input : runtime::onnx_of(before).signature.inputs)
      batch.inputs.emplace(input.name, inputs_.at(input.name));
    tasks::Recorder recorded;
    prepare::whole_runner(before, reporter_)({&batch, 1}, recorded);
    values.merge(recorded.outputs.front());
  } catch (const InputError&) {
    for (const Port& input : inputs) {
      if (!usual_.contains(input.name) || !input.unsupported_type.empty()) throw;
      values.try_emplace(input.name, input.dtype, usual_.at(input.name));
    }
  }
  return values;
}

Case CaseMaker::make(const graph::NodePlaces& nodes) const {
  graph::Graph part = graph::excerpt(graph_, nodes);
  Options options = options_;
  options.inputs = {.tensors = values_for(graph::describe(part).signature.inputs)};
  TensorMap& tensors = options.inputs.tensors;
  Profile profile;
  std::erase_if(tensors, [&](const auto& entry) {
    const auto& [name, tensor] = entry;
    const bool is_shape =
        !inputs_.contains(name) && tensor.dtype() == DType::int64 && tensor.size() <= kMostInShape;
    if (is_shape) graph::fix_input(part, name, tensor);
    return is_shape;
  });
  for (const auto& [name, tensor] : tensors) {
    Shape shape = tensor.shape();
    const bool ranges = least_.contains(name) && most_.contains(name) &&
                        least_.at(name) != most_.at(name) && usual_.at(name) == shape &&
                        !holds(least_.at(name), -1) && !holds(most_.at(name), -1);
    for (std::size_t axis = 0; ranges && axis < shape.size(); ++axis)
      shape[axis] = least_.at(name).at(axis) == most_.at(name).at(axis) ? shape[axis] : -1;
    if (ranges) profile[name] = {least_.at(name), tensor.shape(), most_.at(name)};
    if (ranges || !inputs_.contains(name)) graph::set_input_shape(part, name, shape);
  }
  options.recipe.builder.profiles.assign(profile.empty() ? 0 : 1, profile);
  options.load.profile = 0;
  Case made{runtime::model_of(std::move(part)), std::move(options)};
  keep_names_in(runtime::onnx_of(made.model), made.options);
  return made;
}

}  // namespace trtdyno::reduce
