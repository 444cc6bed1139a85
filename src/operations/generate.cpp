#include "operations/generate.hpp"

#include "core/fail.hpp"
#include "measure/generation.hpp"
#include "measure/latency.hpp"
#include "measure/measurement.hpp"
#include "operations/timed_engine.hpp"
#include "prepare/decoding.hpp"
#include "prepare/feeding.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::operations {
namespace {

void check_generating(const MeasureOptions& measure) {
  for (const auto& [given, option] : {std::pair{measure.streams.has_value(), "--streams"},
                                      {measure.rate_per_s || measure.max_rate, "--rate"},
                                      {measure.copies, "--copies"},
                                      {measure.cuda_graph == true, "--cuda-graph"},
                                      {measure.flush_l2, "--flush-l2"},
                                      {measure.profile_layers, "--profile-layers"},
                                      {measure.repeat > 1, "--repeat"}}) {
    if (given)
      reject(
          "{} does not go with --generate, whose steps follow one another in changing shapes; "
          "leave it out",
          option);
  }
}

/// The engine is loaded for the first step. Real caches are only for a conversion to check itself
/// on.
Engine load_decoder(const Model& model, Options options, const MeasureOptions& measure,
                    const Reporter& reporter) {
  const auto& onnx = runtime::data_of(model).onnx;
  InputOptions& inputs = options.inputs;
  if (!onnx) {
    inputs = {};
    options = prepare::without_data_options(options);
  } else if (holds(Names{"", "fp32"}, options.recipe.precision) &&
             options.recipe.rewrite != "all") {
    const Tensor prompt = prepare::read_prompts(model, onnx->signature, options, inputs.data.source,
                                                "--data", 1, reporter)
                              .front();
    inputs = {.batch = inputs.batch,
              .runs = {data::DecoderPorts(onnx->signature).inputs_for(prompt, 0)},
              .generate = inputs.generate};
    options = prepare::without_data_options(options);
  }
  const prepare::Intent intent{
      .check_backend = [&](const auto& backend) { check_backend(backend, measure); },
      .use = prepare::Use::time};
  return prepare::prepare(model, options, intent, reporter).engine;
}

}  // namespace

Result bench_generation(const Model& model, const Options& options, const MeasureOptions& measure,
                        const Reporter& reporter) {
  check_generating(measure);
  const Engine engine = load_decoder(model, options, measure, reporter);
  const prepare::EngineData& loaded = prepare::data_of(engine);
  const runtime::Capabilities can = loaded.backend->capabilities();
  const Tensor prompt = prepare::read_prompts(model, loaded.signature, options,
                                              options.inputs.data.source, "--data", 1, reporter)
                            .front();
  const GenerateOptions lengths = options.inputs.generate.value_or(GenerateOptions{});
  const data::DecoderPorts ports(loaded.signature);
  ports.require_in_profile(lengths, prompt.shape().front());
  Result result = loaded.origin;
  result.id = result.name;
  result.mode = {.load = "generating"};
  result.batch = prompt.shape().front();
  result.inputs = {{ports.tokens.name, ports.tokens.dtype, prompt.shape()}};

  const auto session = loaded.engine->open({.reporter = reporter});
  measure::GenerationSchedule schedule(*session, ports, prompt, lengths.new_tokens);
  // The first run may compile a kernel for each length.
  const Nanos start = now();
  measure::Samples first;
  schedule.run([&] { return first.size() == 0; }, first);
  result.wall_ms.load = result.wall_ms.load.value_or(0) + ms_since(start);
  measure::Samples samples =
      measure::take_samples(schedule, measure, can.device, reporter, result,
                            {.error_between_processes = can.error_between_processes});
  if (samples.size() == 0) return result;
  result.generation = schedule.summarise(samples, measure.target_error);
  measure::summarise(std::move(samples), measure, false, reporter, result);
  result.phases_ms.clear();
  measure::warn_if_unconverged(result, measure, reporter);
  return result;
}

}  // namespace trtdyno::operations
