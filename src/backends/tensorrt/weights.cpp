#include "backends/tensorrt/weights.hpp"

#include <algorithm>

#include "backends/tensorrt/vocabulary.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/units.hpp"
#include "rewrite/runnable.hpp"

namespace trtdyno::tensorrt {
namespace {

std::int64_t budget_for(const std::string& text, const StreamableWeights& weights) {
  if (text == "auto") return weights.automatic_budget;
  const auto all = static_cast<double>(weights.bytes);
  if (!text.ends_with('%'))
    return static_cast<std::int64_t>(
        std::min(all, static_cast<double>(parse_bytes("--weight-budget", text))));
  const double percent = to_number(text.substr(0, text.size() - 1)).value_or(-1);
  if (percent < 0 || percent > 100)
    reject("--weight-budget: expected 0% to 100%, got {}", quote(text));
  return static_cast<std::int64_t>(all * percent / 100);
}

void set_budget(const BackendState& state, LoadedEngine& engine, const std::string& label) {
  const StreamableWeights weights = engine.streamable_weights();
  if (weights.bytes == 0)
    reject("--weight-budget: {} streams no weights; build it with --weight-streaming", label);
  const std::int64_t budget = budget_for(state.load.weight_budget, weights);
  if (!engine.set_weight_budget(budget))
    fail("{} refused the weight budget; give a smaller one{}", state.trt->release.title(),
         state.trt->log.take_errors());
  state.reporter.note(
      "weights-streamed", "{0} of {1} of weights stay on the GPU, and the rest is streamed",
      format_bytes(static_cast<std::uint64_t>(budget)),
      format_bytes(static_cast<std::uint64_t>(weights.bytes)), fmt::arg("budget_bytes", budget),
      fmt::arg("streamable_bytes", weights.bytes));
}

/// TensorRT would take these weights, and compute something else.
void check_fit(const runtime::Manifest& built, const runtime::ModelData& weights,
               const std::string& label) {
  if (!built.rewrites.empty() || built.precision.method == "graph")
    reject(
        "--refit: {} was built from a rewritten graph, whose weights are not the file's; save that "
        "graph with `trtdyno convert`, and build and refit with such files",
        label);
  if (built.options.contains("strip-weights") && !built.options.contains("refittable") &&
      !built.source.hash.empty() && built.source.hash != weights.identity().hash)
    reject(
        "--refit: {} takes only the weights that it was built with, those of {}; for others, build "
        "it with --refittable too",
        label, quote(built.source.path));
}

void refit(const BackendState& state, LoadedEngine& engine, const runtime::ModelData& plan,
           const Model& source) {
  const runtime::ModelData& weights = runtime::data_of(source);
  if (!weights.onnx) reject("--refit: {} is an engine; give an ONNX model", weights.label());
  if (plan.manifest) check_fit(*plan.manifest, weights, plan.label());
  const graph::Serialised model = rewrite::runnable(*weights.onnx);
  if (const Names errors = engine.refit(model.bytes, model.path); !errors.empty())
    reject("--refit: the weights of {} do not fit {}; give a model with the same graph\n  {}{}",
           weights.label(), plan.label(), printable(join(errors, "; ")),
           state.trt->log.take_errors());
}

}  // namespace

void check_weight_options(const Installation& trt, const LoadOptions& options) {
  if (!options.refit.empty()) {
    require_offer(trt, trt.offer.refits_from_onnx, "--refit", "use TensorRT 10 or later");
    if (!path_exists(options.refit))
      reject("--refit: {} does not exist", quote(options.refit.string()));
  }
  if (options.weight_budget.empty()) return;
  require_offer(trt, trt.offer.weight_budget, "--weight-budget", "use TensorRT 10.1 or later");
  budget_for(options.weight_budget, {});
}

void load_weights(const BackendState& state, LoadedEngine& engine, const runtime::ModelData& plan,
                  const std::optional<Model>& source) {
  const bool refittable = engine.describe(0).refittable;
  const bool stripped = plan.manifest && plan.manifest->options.contains("strip-weights");
  if (const fs::path& file = state.load.refit; !file.empty()) {
    if (!refittable)
      reject("--refit: {} takes no other weights; build it with --refittable", plan.label());
    refit(state, engine, plan, Model::from_file(file));
    state.reporter.note("refitted", "the engine has the weights of {0}", quote(file.string()),
                        fmt::arg("path", file.string()));
  } else if (stripped && source) {
    refit(state, engine, plan, *source);
  } else if (stripped || (refittable && !engine.refittable_weights().missing.empty())) {
    reject("{} was built without its weights; give its ONNX model with --refit", plan.label());
  }
  if (!state.load.weight_budget.empty()) set_budget(state, engine, plan.label());
}

}  // namespace trtdyno::tensorrt
