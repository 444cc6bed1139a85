#include "prepare/free_batch.hpp"

#include "core/fail.hpp"
#include "data/dimension_roles.hpp"
#include "prepare/conversion_check.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/runners.hpp"
#include "rewrite/free_batch.hpp"
#include "rewrite/passes.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::prepare {
namespace {

constexpr std::uint64_t kRunsToJoin = 3;

/// The first input's first extent. Zero if it is no batch, or if some input has a free one.
std::int64_t fixed_batch_of(const Signature& signature) {
  if (signature.inputs.empty() || signature.inputs.front().shape.size() < 2) return 0;
  for (const Port& input : signature.inputs) {
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      if (data::is_batch_axis(input, axis)) return 0;
    }
  }
  return std::max<std::int64_t>(signature.inputs.front().shape.front(), 0);
}

TensorMap run_once(const tasks::Runner& runner, const TensorMap& inputs) {
  tasks::Recorder recorded;
  const data::Batch batch{inputs, {0}, 1};
  runner({&batch, 1}, recorded);
  return std::move(recorded.outputs.front());
}

/// End to end, along their first axis. Of those whose first extent is not `batch`, just the first.
TensorMap joined(const std::vector<TensorMap>& runs, std::int64_t batch) {
  TensorMap all = runs.front();
  for (auto& [name, tensor] : all) {
    Shape shape = tensor.shape();
    if (shape.empty() || shape[0] != batch) continue;
    std::vector<std::byte> bytes;
    for (const TensorMap& run : runs)
      std::ranges::copy(run.at(name).bytes(), std::back_inserter(bytes));
    shape[0] *= std::ssize(runs);
    tensor = Tensor(tensor.dtype(), shape, bytes);
  }
  return all;
}

/// Several runs of the model, on generated inputs, against one run of the freed model on them all.
OutputCheck check_freed(const Model& model, const Model& freed, Options options,
                        const Reporter& reporter) {
  const graph::OnnxModel& source = runtime::onnx_of(model);
  const std::int64_t batch = fixed_batch_of(source.signature);
  const auto in_fp32 = [&](const Model& one) {
    return whole_runner(
        source.has_half() ? runtime::model_of(rewrite::widen_to_fp32(*runtime::onnx_of(one).graph))
                          : one,
        reporter);
  };
  options = {.inputs = {.shapes = options.inputs.shapes,
                        .dims = options.inputs.dims,
                        .values = options.inputs.values}};
  for (auto& [name, shape] : options.inputs.shapes) shape.at(0) = batch;
  std::vector<TensorMap> inputs;
  std::vector<TensorMap> outputs;
  for (const tasks::Runner runner = in_fp32(model); inputs.size() < kRunsToJoin;
       ++options.inputs.seed) {
    inputs.push_back(
        plan_inputs(source.signature, options, Reporter()).make(source.signature.inputs));
    outputs.push_back(run_once(runner, inputs.back()));
  }
  const std::vector<TensorMap> expected{joined(outputs, batch)};
  const std::vector<data::Batch> all{{joined(inputs, batch), {0}, 1}};
  tasks::OutputError error(tasks::expected_in(expected), {});
  tasks::run_batches(data::source_of(all, reporter), {{in_fp32(freed), &error}},
                     "freeing the batch", reporter);
  const auto arithmetic =
      source.quantised() ? precision::Arithmetic::tf32 : precision::Arithmetic::fp32;
  return tasks::judge(error, tasks::limits_for(arithmetic),
                      grounds_of(source, "", arithmetic, source.signature.inputs));
}

}  // namespace

bool frees_batch(const Model& model, const Options& options) {
  const auto& onnx = runtime::data_of(model).onnx;
  if (!onnx || options.inputs.batch.value_or(0) < 1 || options.recipe.rewrite == "none")
    return false;
  const std::int64_t fixed = fixed_batch_of(onnx->signature);
  return fixed > 0 && fixed != options.inputs.batch;
}

Model with_batch_freed(const Model& model, const Options& options, const Reporter& reporter) {
  if (!frees_batch(model, options)) return model;
  const graph::OnnxModel& source = runtime::onnx_of(model);
  const std::int64_t fixed = fixed_batch_of(source.signature);
  rewrite::Evaluator evaluator = cpu_evaluator();
  const Model freed = runtime::model_for(
      model, rewrite::free_batch(rewrite::inline_functions(*source.graph), fixed, evaluator),
      {{kFreeBatch, 1, true}});
  std::string cause;
  try {
    const OutputCheck check = check_freed(model, freed, options, reporter.quiet());
    if (check.passed) return freed;
    cause = check.summary;
  } catch (const InputError& error) {
    cause = split(error.what(), "\n").front();
  }
  reject(
      "--batch {}: the model's batch is fixed at {}, and with it freed, the outputs do not prove "
      "the "
      "same ({}); export the model with a free batch",
      options.inputs.batch.value_or(0), fixed, cause);
}

}  // namespace trtdyno::prepare
