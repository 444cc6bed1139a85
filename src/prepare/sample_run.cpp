#include "prepare/sample_run.hpp"

#include <cmath>

#include "core/cast.hpp"
#include "core/fail.hpp"
#include "graph/probing.hpp"
#include "prepare/calibration.hpp"

namespace trtdyno::prepare {
namespace {

// Real inputs can go this much further than a few of their kind, or than noise.
constexpr double kRealHeadroom = 4;
constexpr double kGeneratedHeadroom = 16;

void add_to(graph::Observed& seen, const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  const bool has_channels = shape.size() > 2 && tensor.size() > 0;
  seen.count = tensor.size();
  double squares = 0;
  // Every seventh value tells it well enough.
  for (std::size_t index = 0; index < tensor.size(); index += 7)
    squares += 7 * std::pow(floats_in(tensor)[index], 2);
  seen.mean_square = std::max(seen.mean_square, squares / static_cast<double>(tensor.size() + 1));
  seen.channel_peaks.resize(has_channels ? static_cast<std::size_t>(shape[1]) : 1);
  const std::size_t plane =
      has_channels ? tensor.size() / static_cast<std::size_t>(shape[0] * shape[1]) : tensor.size();
  for (std::size_t index = 0; index * plane < tensor.size(); ++index) {
    float& peak = seen.channel_peaks[index % seen.channel_peaks.size()];
    peak = std::max(peak, peak_of(floats_in(tensor).subspan(index * plane, plane)));
    seen.peak = std::max<double>(seen.peak, peak);
  }
}

}  // namespace

Model starting_point(Model model, const PrecisionPlan& plan) {
  if (onnx_of(model).has_functions)
    model = runtime::model_of(graph::inline_functions(onnx_of(model)));
  for (const DType half : {DType::float16, DType::bfloat16}) {
    if (onnx_of(model).types.contains(half) &&
        (plan.calibrates || plan.target.narrow ||
         (plan.target.half != half && !plan.target.only_pinned)))
      return runtime::model_of(graph::widen_to_fp32(onnx_of(model)));
  }
  return model;
}

SampleRun look_at(const Model& model, const Samples& samples, graph::Target& target,
                  const Reporter& reporter) {
  const Names values = target.half || target.narrow ? float_values(onnx_of(model)) : Names();
  SampleRun run;
  const auto visit = [&](const TensorMap& inputs, TensorMap outputs) {
    for (const std::string& value : values) {
      const Tensor& tensor = inputs.contains(value) ? inputs.at(value) : outputs.at(value);
      add_to(target.observed[value], tensor);
    }
    std::erase_if(outputs, [&](const auto& entry) {
      return find_named(onnx_of(model).signature.outputs, entry.first) == nullptr;
    });
    run.inputs.push_back(inputs);
    run.outputs.push_back(std::move(outputs));
  };
  std::string obstacle = samples.obstacle();
  try {
    if (obstacle.empty()) observe(model, values, samples, kSamplesToLookAt, reporter, visit);
  } catch (const InputError& error) {
    obstacle = split(error.what(), "\n").front();
  } catch (const BackendError& error) {
    obstacle = split(error.what(), "\n").front();
  }
  if (!obstacle.empty())
    reporter.warn(
        "there is no sample run, so overflow is judged from the weights alone and the outputs are "
        "not checked: " +
        obstacle);
  target.headroom = samples.are_real() ? kRealHeadroom : kGeneratedHeadroom;
  return run;
}

}  // namespace trtdyno::prepare
