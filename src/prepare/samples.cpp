#include "prepare/samples.hpp"

#include <numeric>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "data/dimension_roles.hpp"
#include "prepare/feeding.hpp"
#include "prepare/input_planning.hpp"

namespace trtdyno::prepare {
namespace {

/// The calibration data take the place of the given inputs, but for tensors of integers, which may
/// set shapes.
Options without_contents(Options options) {
  options.inputs.files.clear();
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
    : signature_(runtime::onnx_of(model).signature), reporter_(std::move(reporter)) {
  const std::string& source = options.recipe.calibration.data;
  Options own = source.empty() ? options : without_contents(options);
  real_ = !source.empty() || !own.inputs.files.empty() || !own.inputs.tensors.empty();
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

data::BatchSource Samples::batches(std::size_t most) const {
  if (!plan_) return {0, [](const data::BatchSource::Visit& /*visit*/) {}};
  if (!set_) return batches_of(*plan_, signature_.inputs, most, reporter_);
  const std::size_t count =
      std::min(std::max(most, static_cast<std::size_t>(feed_.batch)), set_->size());
  return data::batches_of(*set_, {{feed_, plan_->make(signature_.inputs)}}, set_->spread(count),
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
