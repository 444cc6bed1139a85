#include "prepare/outcome.hpp"

#include "prepare/prepare.hpp"
#include "runtime/model_data.hpp"
#include "runtime/recipe_options.hpp"
#include "tasks/verdict.hpp"

namespace trtdyno::prepare {

Result result_of(const Model& source, const Recipe& recipe, const Precision& precision) {
  const runtime::ModelData& data = runtime::data_of(source);
  const std::string name = name_for(data.path);
  return {.id = name,
          .name = name,
          .model = data.identity(),
          .precision = precision,
          .recipe = runtime::options_of(recipe),
          .rewrites = data.rewrites};
}

runtime::Provenance provenance_of(const Model& source, const Precision& precision,
                                  const std::optional<Preprocessing>& used,
                                  const std::vector<Rewrite>& rewrites) {
  runtime::Provenance made = runtime::provenance_from(runtime::data_of(source), used);
  for (const Rewrite& rewrite : rewrites) made.passes.push_back("rewrite " + rewrite.name);
  if (precision.method.empty()) return made;
  made.passes.push_back("precision " +
                        (precision.requested.empty() ? "pins" : precision.requested));
  made.invented_ranges |= precision.timing_only;
  made.verdict = precision.check ? precision.check->verdict : "unchecked";
  return made;
}

void record_check(Precision& precision, const OutputCheck& check) {
  precision.check = check;
  if (!precision.conversion) return;
  Conversion& report = *precision.conversion;
  report.passed = check.verdict == "undecided" ? std::nullopt : std::optional(check.passed);
  report.relative_error = report.cosine = std::nullopt;
  for (const Difference& found : check.outputs) {
    report.relative_error = std::max(report.relative_error, found.relative_error);
    if (found.cosine) report.cosine = std::min(report.cosine.value_or(1), *found.cosine);
  }
}

void warn_of_precision(const Precision& precision, const Reporter& reporter) {
  if (precision.timing_only)
    reporter.warn("timing-only",
                  "this is a timing-only model: its 8-bit ranges are invented, so its outputs are "
                  "meaningless");
  if (!precision.check || precision.check->passed) return;
  const OutputCheck& check = *precision.check;
  if (tasks::is_mismatch(check)) {
    reporter.warn("conversion-mismatch", "the outputs do not match FP32's. {0}", check.summary);
  } else {
    reporter.warn("conversion-unchecked", "the check is undecided: {cause}. {0}",
                  check.generated ? "Give real inputs with --calib"
                                  : "Judge it with `trtdyno eval` or `trtdyno check`",
                  fmt::arg("cause", check.summary));
  }
}

void require_no_mismatch(Result result, const Reporter& reporter) {
  const std::optional<OutputCheck>& check = result.precision.check;
  if (!check || !tasks::is_mismatch(*check)) return;
  result.status = Status::failed;
  result.error = fmt::format(
      "the outputs do not match FP32's, so the model is not delivered. {}. `trtdyno check "
      "--find-layer` finds "
      "where, and --layer-precision pins it; --no-check delivers it as it is",
      check->summary);
  reporter.add_to(result);
  throw CheckFailed(result.error, result);
}

}  // namespace trtdyno::prepare
