#include "prepare/samples.hpp"

#include <numeric>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "data/dimension_roles.hpp"
#include "data/images/image_input.hpp"
#include "prepare/decoding.hpp"
#include "prepare/feeding.hpp"
#include "prepare/input_planning.hpp"

namespace trtdyno::prepare {
namespace {

bool gives_contents(const InputOptions& inputs) {
  return !inputs.files.empty() || !inputs.tensors.empty() || !inputs.runs.empty();
}

/// With every input's shape spelled out, and no profile that a sample could lie outside.
Options with_own_shapes(const Signature& signature, Options options, bool full_batches) {
  try {
    const data::InputPlan plan = plan_inputs(signature, options, Reporter());
    InputOptions& inputs = options.inputs;
    inputs.shapes = plan.shapes();
    for (const Port& input : plan.signature().inputs) {
      if (input.value_range && !gives_contents(inputs))
        inputs.values.try_emplace(input.name, input.value_range->opt);
      for (std::size_t axis = 0; !full_batches && axis < input.shape.size(); ++axis) {
        if (data::is_batch_axis(input, axis)) inputs.shapes[input.name][axis] = 1;
      }
    }
    inputs.dims.clear();
  } catch (const MissingArguments&) {  // NOLINT(bugprone-empty-catch): the data may settle the rest
  }
  options.recipe.builder.profiles.clear();
  options.load = {};
  options.inputs.batch.reset();
  return options;
}

/// Returns whether any was given.
bool drop_given(InputOptions& inputs, const std::vector<Port>& ports, const Names& names) {
  const data::GivenInputs given = data::read_given_inputs(inputs, ports);
  const auto is_dropped = [&](const std::string& name) { return holds(names, name); };
  std::erase_if(inputs.files, [&](const InputFile& file) {
    return !given.raw.contains(file.name) || is_dropped(file.name);
  });
  inputs.runs.clear();
  inputs.values.clear();
  inputs.tensors = given.iterations.front();
  std::erase_if(inputs.tensors, [&](const auto& entry) { return is_dropped(entry.first); });
  return std::ranges::any_of(keys_of(given.sources), is_dropped);
}

}  // namespace

Samples::Samples(const Model& model, const Options& options, Reporter reporter, SampleChoice choice)
    : signature_(runtime::onnx_of(model).signature),
      reporter_(std::move(reporter)),
      allowed_(std::move(choice.allowed)) {
  const bool has_set = !options.recipe.calibration.data.empty();
  real_ = has_set || gives_contents(options.inputs);
  try {
    Options own = real_ ? options : with_own_shapes(signature_, options, choice.full_batches);
    if (has_set && options.inputs.generate) {
      const CalibrationOptions& calibration = options.recipe.calibration;
      own.inputs.runs.clear();
      own.inputs.runs = decoder_steps(model, own, calibration.data, "--calib",
                                      calibration.samples.value_or(kUsualDecoderSteps), reporter_);
    } else if (has_set) {
      own = feed_from_set(model, options, choice.full_batches);
    }
    plan_ = plan_inputs(signature_, own, Reporter());
    plan_->check_contents();
  } catch (const InputError& error) {
    if (has_set) throw;
    plan_.reset();
    obstacle_ = split(error.what(), "\n").front();
  }
}

/// Arrays have their own sizes, and images those of the options. Text is padded to a given shape.
Options Samples::feed_from_set(const Model& model, const Options& options, bool full_batches) {
  set_ = data::open_dataset(options.recipe.calibration.data, data::Split::training, "--calib",
                            signature_.inputs, reporter_);
  Options own = with_own_shapes(signature_, options, full_batches);
  const Names fed = set_->fed_inputs(signature_.inputs);
  const bool has_shapes = std::ranges::all_of(
      signature_.inputs, [&](const Port& input) { return own.inputs.shapes.contains(input.name); });
  const std::int64_t batch = has_shapes ? data::batch_size(signature_, own.inputs.shapes) : 1;
  replace_given_ = drop_given(own.inputs, signature_.inputs, fed);
  const bool pads = set_->holds_text() && (full_batches || !options.inputs.shapes.empty() ||
                                           !options.inputs.dims.empty());
  if (!set_->holds_images() && !pads) own.inputs.dims.clear();
  std::erase_if(own.inputs.shapes, [&](const auto& entry) {
    const bool own_size = set_->holds_images() ? !own.images.size.empty() && !full_batches : !pads;
    return own.inputs.tensors.contains(entry.first) ||
           (own_size && (holds(fed, entry.first) || !own.inputs.generated));
  });
  Feeding feeding =
      plan_feeding(*set_, model, signature_, own, {.batch = full_batches ? batch : 1}, reporter_);
  feed_ = std::move(feeding.feed);
  return std::move(feeding.options);
}

std::string Samples::name_of(std::size_t place) const {
  return set_ ? set_->name_of(place) : fmt::format("sample {}", place);
}

data::BatchSource Samples::batches(std::size_t most) const {
  if (!plan_) return {0, [](const data::BatchSource::Visit& /*visit*/) {}};
  if (!set_) return batches_of(*plan_, signature_.inputs, most, reporter_);
  const std::size_t size = allowed_.empty() ? set_->size() : allowed_.size();
  data::Places places =
      data::spread(std::min(std::max(most, static_cast<std::size_t>(feed_.batch)), size), size);
  for (std::size_t& place : places) place = allowed_.empty() ? place : allowed_[place];
  return data::batches_of(*set_, {{feed_, plan_->make(signature_.inputs)}}, places,
                          data::ShortBatch::leave_out, reporter_);
}

std::string Samples::hash(std::size_t most) const {
  std::string all;
  batches(most).for_each([&](std::size_t /*feed*/, const data::Batch& batch) {
    for (const auto& [name, tensor] : batch.inputs)
      all = content_hash(
          {as_bytes(all), as_bytes(name), as_bytes(format_shape(tensor.shape())), tensor.bytes()});
  });
  return all;
}

data::BatchSource batches_of(const data::InputPlan& plan, std::vector<Port> ports, std::size_t most,
                             const Reporter& reporter) {
  const auto rows = static_cast<std::size_t>(std::max<std::int64_t>(plan.batch(), 1));
  const std::size_t count = std::min(plan.iterations(), (most - 1) / rows + 1);
  return {count * rows, [&plan, ports = std::move(ports), rows, count,
                         reporter](const data::BatchSource::Visit& visit) {
            for (std::size_t index = 0; index < count; ++index) {
              reporter.throw_if_cancelled();
              data::Batch batch{plan.make(ports, index), data::Places(rows), rows};
              std::iota(batch.samples.begin(), batch.samples.end(), index * rows);
              visit(0, batch);
            }
          }};
}

}  // namespace trtdyno::prepare
