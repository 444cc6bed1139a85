#include "tune/simplified.hpp"

#include "runtime/model_data.hpp"

namespace trtdyno::tuning {

bool simplifying_pays(const Model& model, Options options, rewrite::Aim aim, Workers& workers,
                      const Reporter& reporter) {
  constexpr Seconds kTimeToDecide{3};
  const runtime::Capabilities& can = workers.features().capabilities;
  options.recipe.calibration = {};
  options.recipe.precision = can.gpu ? "fp16" : "";
  options.recipe.precision_method = can.gpu ? "graph" : "";
  const auto repaired =
      std::make_shared<prepare::Calibrator>(model, options, reporter.quiet(), aim);
  aim.simplifies = true;
  const auto simplified =
      std::make_shared<prepare::Calibrator>(model, options, reporter.quiet(), aim);
  const auto build = [&](const std::shared_ptr<prepare::Calibrator>& calibrator) {
    const prepare::Lowering lowering(calibrator, options, can, reporter.quiet(),
                                     prepare::Use::time);
    const prepare::Lowered lowered = lowering.apply(lowering.plan());
    return workers.build({lowered.model, lowering.rest(), lowered.precision}).runnable;
  };
  const Names& nodes = runtime::onnx_of(repaired->rewritten()).node_names;
  Comparison found;
  try {
    if (runtime::onnx_of(simplified->rewritten()).node_names == nodes) return false;
    const Model before = build(repaired);
    const Model after = build(simplified);
    workers.with_runner([&](worker::Executor& runner) {
      found = workers.race(runner, before, after, kTimeToDecide).comparisons.at(0);
    });
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    reporter.log(fmt::format("passing over --rewrite all: {}", error.what()));
    return false;
  }
  reporter.note("rewrite-compared", "with --rewrite all, the model is {speedup:.3f} times as fast",
                fmt::arg("speedup", found.speedup.value_or(1)));
  return found.verdict == Verdict::faster;
}

}  // namespace trtdyno::tuning
