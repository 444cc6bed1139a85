#include "prepare/best.hpp"

#include "accuracy/difference.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"
#include "graph/probing.hpp"
#include "measure/sampler.hpp"
#include "prepare/calibration.hpp"
#include "stats/median_interval.hpp"

namespace trtdyno::prepare {
namespace {

using accuracy::Arithmetic;

constexpr std::size_t kSamplesToCheck = 16;
/// A less exact precision has to be clearly faster: builds alone differ by about this.
constexpr double kLeastGain = 1.02;
// The first GPUs with tensor cores for each.
constexpr double kBf16Capability = 8.0;
constexpr double kFp8Capability = 8.9;

struct Candidate {
  std::string precision;
  Arithmetic arithmetic;
};

/// From the most exact.
std::vector<Candidate> candidates_for(const graph::OnnxModel& model, const Options& options,
                                      const runtime::Capabilities& can, const Reporter& reporter) {
  const Arithmetic own =
      std::max(can.gpu ? Arithmetic::tf32 : Arithmetic::fp32, accuracy::arithmetic_in(model));
  const bool modern = can.builds_plans && can.has_strong_typing;
  std::vector<Candidate> all{{"", own}};
  if (can.gpu) all.push_back({"fp16", std::max(own, Arithmetic::fp16)});
  if (modern && can.compute_capability >= kBf16Capability)
    all.push_back({"bf16", std::max(own, Arithmetic::bf16)});
  if (model.quantised()) return all;
  if (!has_calibration(options.recipe.calibration)) {
    reporter.note("best: INT8 and FP8 are tried only with --calib");
    return all;
  }
  for (const std::string& narrow : narrow_types_for(can))
    all.push_back({narrow, Arithmetic::eight_bit});
  return all;
}

Options with_precision(Options options, const Candidate& candidate) {
  Recipe& recipe = options.recipe;
  recipe.precision = candidate.precision;
  if (!contains(candidate.precision, "8")) {
    recipe.calibration = {};
    options.images = {};
  }
  if (candidate.precision.empty()) {
    recipe.precision_method.clear();
    recipe.convert_io = false;
  }
  return options;
}

class Contest {
 public:
  Contest(const Model& model, const Options& options, const Reporter& reporter)
      : model_(model), reporter_(reporter) {
    const graph::OnnxModel& onnx = *runtime::data_of(model).onnx_or_null();
    const Engine engine = load_on_cpu(runtime::model_of(graph::widen_to_fp32(onnx)), reporter);
    Inferencer reference(engine);
    const Samples samples(model, options, reporter, true);
    if (!samples.obstacle().empty())
      reject("--precision best checks the outputs, and has no inputs: {}", samples.obstacle());
    samples.for_each(kSamplesToCheck, [&](const TensorMap& inputs) {
      inputs_.push_back(inputs);
      expected_.push_back(reference.run(typed_for(engine, inputs)));
    });
  }

  /// The median in milliseconds. Throws an Error if the outputs do not match.
  double time(const Options& options, Arithmetic arithmetic) const {
    const Reporter quiet = reporter_.quiet();
    const Prepared prepared = prepare(model_, options, {.runs_inputs = true}, quiet);
    Inferencer inferencer(prepared.engine);
    std::vector<TensorMap> outputs;
    for (const TensorMap& inputs : inputs_)
      outputs.push_back(inferencer.run(typed_for(prepared.engine, inputs)));
    for (const std::string& name : keys_of(outputs.front())) {
      if (!expected_.front().contains(name)) continue;
      for (const Difference& found :
           accuracy::compare_tensor(name, outputs, expected_, accuracy::limits_for(arithmetic))) {
        if (accuracy::is_mismatch(found))
          reject("its output {} does not match: {}", quote(name), found.problem);
      }
    }
    const auto session =
        data_of(prepared.engine).engine->open({.cuda_graph = std::nullopt, .reporter = quiet});
    session->set_inputs(prepared.make_inputs());
    const auto schedule = measure::serial(*session);
    measure::Sampler sampler(*schedule, {.max_time = Seconds(2)}, quiet);
    sampler.warm_up();
    const measure::Samples timings = sampler.measure();
    reporter_.throw_if_cancelled();
    return stats::estimate_median(timings.latency).median;
  }

 private:
  const Model& model_;
  const Reporter& reporter_;
  std::vector<TensorMap> inputs_;
  std::vector<TensorMap> expected_;
};

}  // namespace

Names narrow_types_for(const runtime::Capabilities& can) {
  const bool fp8 =
      can.builds_plans && can.has_strong_typing && can.compute_capability >= kFp8Capability;
  return fp8 ? Names{"int8", "fp8"} : Names{"int8"};
}

Options choose_best(const Model& model, const Options& options, const runtime::Capabilities& can,
                    const Reporter& reporter) {
  const Contest contest(model, options, reporter);
  std::optional<std::pair<double, Options>> best;
  for (const Candidate& candidate :
       candidates_for(*runtime::data_of(model).onnx_or_null(), options, can, reporter)) {
    const std::string name =
        candidate.precision.empty() ? "the model as it is" : candidate.precision;
    try {
      Options tried = with_precision(options, candidate);
      const double ms = contest.time(tried, candidate.arithmetic);
      reporter.note(fmt::format("best: {} takes {} ms", name, format_number(ms)));
      if (!best || ms * kLeastGain < best->first) best = {ms, std::move(tried)};
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      reporter.warn(
          fmt::format("best: passing over {}: {}", name, split(error.what(), "\n").front()));
    }
  }
  if (!best)
    reject(
        "--precision best: no precision both ran and matched FP32; try each with `trtdyno check`");
  // The engine that was checked and timed is the one in the cache.
  best->second.cache.fresh = false;
  return best->second;
}

}  // namespace trtdyno::prepare
