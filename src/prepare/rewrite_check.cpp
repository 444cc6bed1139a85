#include "prepare/rewrite_check.hpp"

#include "core/fail.hpp"
#include "prepare/conversion_check.hpp"
#include "prepare/outcome.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::prepare {

OutputCheck check_rewritten(Calibrator& calibrator, const Model& rewritten,
                            const Reporter& reporter) {
  const graph::OnnxModel& source = runtime::onnx_of(calibrator.model());
  // Sums in another order differ as TF32's do, where their terms cancel.
  const auto arithmetic = std::max(precision::Arithmetic::tf32, precision::arithmetic_in(source));
  graph::Graph graph = *runtime::onnx_of(rewritten).graph;
  graph.infer_types();
  return ConversionCheck(calibrator, arithmetic, reporter).judge(graph);
}

void require_sound_rewrite(const Model& rewritten, const Recipe& recipe, const OutputCheck& check,
                           const Reporter& reporter) {
  const rewrite::Changes changes{runtime::data_of(rewritten).rewrites};
  if (check.passed) {
    reporter.note("rewrite-checked", "the rewritten graph matches the model's own: {summary}",
                  fmt::arg("summary", check.summary));
    return;
  }
  const std::string names = join(names_of(changes.rewrites));
  if (tasks::is_mismatch(check)) {
    Result result = result_of(rewritten, recipe, {.check = check});
    result.status = Status::failed;
    result.error = fmt::format(
        "rewriting the graph ({}) changed its outputs. {}. --rewrite none leaves the graph as it "
        "is, "
        "and --rewrite repair --no-check takes the change",
        names, check.summary);
    reporter.add_to(result);
    throw CheckFailed(result.error, result);
  }
  if (!changes.is_exact())
    reject(
        "rewriting the graph ({}) changes its arithmetic, and the check cannot tell how far: {}. "
        "Give real inputs with --input, or take the change with --rewrite repair --no-check",
        names, check.summary);
  reporter.warn("rewrite-unchecked", "the rewritten graph is not checked: {cause}",
                fmt::arg("cause", check.summary));
}

void warn_of_rewrites(const std::vector<Rewrite>& rewrites, const Reporter& reporter) {
  static const std::map<std::string, const char*> effects{
      {"dynamic-quantisation", "the dynamically quantised layers run in floating point"},
      {"float-convolutions",
       "this TensorRT builds no INT8 convolution, so those run in floating point"},
      {"float64", "TensorRT has no float64, so the model's inputs and outputs are float32"},
      {"shifted-qdq",
       "Q/DQ with no zero point would change the outputs too far, so the layers that had one run "
       "in floating point"},
      {"symmetric-qdq",
       "TensorRT takes only signed Q/DQ with no zero point, so values are rounded to other "
       "levels"}};
  for (const Rewrite& rewrite : rewrites) {
    if (effects.contains(rewrite.name) && (!rewrite.exact || rewrite.name == "shifted-qdq"))
      reporter.warn("arithmetic-changed", "{0}", effects.at(rewrite.name),
                    fmt::arg("rewrite", rewrite.name));
  }
}

}  // namespace trtdyno::prepare
