#include "prepare/samples.hpp"

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "data/dimension_roles.hpp"
#include "data/sets/batch.hpp"
#include "prepare/feeding.hpp"
#include "prepare/workpiece.hpp"

namespace trtdyno::prepare {
namespace {

/// Tensors that a caller passes may stand in for data that comes later, so only their shapes count.
Options with_shapes_for_tensors(Options options) {
  std::erase_if(options.inputs.tensors, [&](const auto& entry) {
    if (is_floating(entry.second.dtype()))
      options.inputs.shapes[entry.first] = entry.second.shape();
    return is_floating(entry.second.dtype());
  });
  return options;
}

/// The same shapes with a batch of 1, which bounds the memory that a run's values take.
Options with_one_sample(const Signature& signature, Options options) {
  if (!options.inputs.files.empty() || !options.inputs.tensors.empty()) return options;
  try {
    const data::InputPlan plan = plan_inputs(signature, options, Reporter());
    for (const Port& input : signature.inputs) {
      Shape shape = plan.shapes().at(input.name);
      for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
        if (data::is_batch_axis(input, axis)) shape[axis] = 1;
        if (data::is_batch_axis(input, axis)) options.inputs.dims.erase(input.dim_name(axis));
      }
      // Calibration data may have their own sequence length or size.
      if (options.recipe.calibration.data.empty() || shape.size() >= 4)
        options.inputs.shapes[input.name] = shape;
      else
        options.inputs.shapes.erase(input.name);
    }
    options.recipe.builder.profiles.clear();
  } catch (const MissingArguments&) {  // NOLINT(bugprone-empty-catch): the data may settle the rest
  }
  options.inputs.batch.reset();
  return options;
}

}  // namespace

Samples::Samples(const Model& model, const Options& options, Reporter reporter, bool full_batches)
    : reporter_(std::move(reporter)) {
  if (const graph::OnnxModel* const onnx = runtime::data_of(model).onnx_or_null())
    signature_ = onnx->signature;
  Options own = with_shapes_for_tensors(options);
  const std::string& source = options.recipe.calibration.data;
  real_ = !source.empty() || !own.inputs.files.empty();
  if (!source.empty()) own.inputs.files.clear();
  try {
    if (!full_batches) own = with_one_sample(signature_, std::move(own));
    if (lowercase(fs::path(source).extension().string()) == ".json") {
      if (own.images != ImageOptions{})
        reject("{} holds tensors, so options for images cannot apply; leave them out",
               quote(source));
      own = {.inputs = {.files = {{"", source}}}};
    } else if (!source.empty()) {
      set_ = data::open_dataset(source, data::Split::training, "--calib", reporter_);
      Feeding feeding = plan_feeding(*set_, model, signature_, own, {}, reporter_);
      feed_ = std::move(feeding.feed);
      own = std::move(feeding.options);
    }
    plan_ = plan_inputs(signature_, own, Reporter());
    plan_->check_contents();
  } catch (const InputError& error) {
    if (real_) throw;
    plan_.reset();
    obstacle_ = split(error.what(), "\n").front();
  }
}

std::size_t Samples::for_each(std::size_t most,
                              const std::function<void(const TensorMap&)>& visit) const {
  std::size_t visited = 0;
  if (!plan_) return visited;
  const auto batch = static_cast<std::size_t>(set_ ? feed_.batch : plan_->batch());
  const auto count = [&](const TensorMap& inputs) {
    visit(inputs);
    visited += batch;
  };
  if (set_) {
    data::for_each_batch(*set_, feed_, plan_->make(signature_.inputs),
                         std::min(std::max(most, batch), set_->size()), reporter_, count);
    return std::min(visited, set_->size());
  }
  for (std::size_t index = 0; index < plan_->iterations() && visited < most; ++index)
    count(plan_->make(signature_.inputs, index));
  return visited;
}

std::string Samples::hash(std::size_t most) const {
  std::string all;
  for_each(most, [&](const TensorMap& inputs) {
    for (const auto& [name, tensor] : inputs)
      all = content_hash(
          {as_bytes(all), as_bytes(name), as_bytes(format_shape(tensor.shape())), tensor.bytes()});
  });
  return all;
}

Engine load_on_cpu(const Model& model, const Reporter& reporter) {
  return prepare(model, {.backend = {.name = "ort-cpu"}}, {}, reporter.quiet()).engine;
}

TensorMap typed_for(const Engine& engine, TensorMap inputs) {
  for (const TensorInfo& input : engine.inputs()) {
    const auto given = inputs.find(input.name);
    if (given != inputs.end() && is_floating(input.dtype) && given->second.dtype() != input.dtype)
      given->second = cast(given->second, input.dtype);
  }
  return inputs;
}

}  // namespace trtdyno::prepare
