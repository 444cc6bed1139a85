
#include "prepare/calibrator.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/rewrite_check.hpp"
#include "prepare/runners.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::prepare {

/// Its graph then takes no other sizes.
void Calibrator::fit_samples_to(const Model& pinned) {
  InputOptions& inputs = options_.inputs;
  try {
    inputs.shapes = plan_inputs(runtime::onnx_of(model_).signature, options_, Reporter()).shapes();
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the data may settle them
  }
  inputs.dims.clear();
  inputs.batch.reset();
  options_.recipe.builder.profiles.clear();
  options_.load = {};
  samples_.emplace(pinned, options_, reporter_,
                   SampleChoice{.full_batches = true, .allowed = allowed_});
}

const Model& Calibrator::rewritten() {
  if (rewritten_) return *rewritten_;
  if (!aim_.target && !aim_.simplifies && !aim_.quantises) return rewritten_.emplace(model_);
  reporter_.progress({"rewriting"});
  auto [made, check] = rewrite_once(aim_);
  if (const Rewrite* const qdq = find_named(changes_.rewrites, "symmetric-qdq");
      qdq != nullptr && !qdq->exact && check && !check->passed && has_reference_) {
    rewrite::Aim exact = aim_;
    exact.keeps_levels = true;
    std::tie(made, check) = rewrite_once(exact);
  }
  if (check) require_sound_rewrite(made, options_.recipe, *check, reporter_);
  return rewritten_.emplace(made);
}

std::pair<Model, std::optional<OutputCheck>> Calibrator::rewrite_once(const rewrite::Aim& aim) {
  rewrite::Evaluator evaluator = cpu_evaluator();
  auto [graph, changes] = rewrite::rewrite(*runtime::onnx_of(model_).graph, aim, evaluator);
  changes_ = std::move(changes);
  if (changes_.rewrites.empty()) return {model_, std::nullopt};
  const Model made = runtime::model_for(model_, std::move(graph), changes_.rewrites);
  if (changes_.holds_only_for_shapes()) fit_samples_to(made);
  if (!options_.recipe.check) return {made, std::nullopt};
  return {made, check_rewritten(*this, made, reporter_)};
}

}  // namespace trtdyno::prepare
