#include "prepare/checks.hpp"

#include "core/atomic_file.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "precision/formats.hpp"
#include "runtime/recipe_options.hpp"
#include "tasks/task_options.hpp"

namespace trtdyno::prepare {
namespace {

void check_cache_path(const fs::path& path) {
  // One that exists and cannot be written can still be read.
  if (!path.empty() && (!path_exists(path) || is_folder(path))) require_writable(path);
}

bool has_reduced_precision(const graph::OnnxModel& model) {
  const auto narrow = [](DType dtype) { return is_floating(dtype) && traits(dtype).bits < 32; };
  return model.quantised() || std::ranges::any_of(model.types, narrow);
}

void check_precision(const Recipe& recipe, const graph::OnnxModel* model) {
  precision::parse_formats(recipe.precision);
  if (recipe.precision == "fp32" && model != nullptr && has_reduced_precision(*model))
    reject(
        "--precision fp32: the model itself computes in a lower precision; export it in FP32, or "
        "leave the option out");
  if (!recipe.precision_method.empty())
    require_choice("--precision-method", recipe.precision_method, {"graph", "builder"});
  const bool changes = (!recipe.precision.empty() && recipe.precision != "fp32") ||
                       !recipe.edits.layer_precisions.empty();
  if (!changes && (!recipe.precision_method.empty() || recipe.convert_io))
    reject(
        "--precision-method and --convert-io apply with a --precision below fp32; add one, or "
        "leave them out");
  const bool asks_rewrite = !recipe.target.empty() || !holds(Names{"", "none"}, recipe.rewrite);
  if (!changes && !asks_rewrite && (recipe.calibration != CalibrationOptions{} || !recipe.check))
    reject(
        "--no-check and --calib apply with a --precision below fp32, or with --rewrite; add one, "
        "or "
        "leave them out");
  if (recipe.precision == "best" &&
      (recipe.timing_only || !recipe.check || !recipe.edits.layer_precisions.empty()))
    reject(
        "--precision best chooses by the outputs and for the whole model; leave out --timing-only, "
        "--no-check "
        "and --layer-precision");
  check_calibration(recipe.calibration);
}

}  // namespace

void check_calibration(const CalibrationOptions& options) {
  if (!options.method.empty())
    require_choice("--calib-method", options.method,
                   {"least-error", "percentile", "entropy", "minmax"});
  if (options.percentile && (!(*options.percentile > 50 && *options.percentile <= 100) ||
                             !holds(Names{"", "percentile"}, options.method)))
    reject("--calib-percentile: expected above 50 and up to 100, with no other --calib-method");
  if (options.samples == 0U) reject("--calib-samples: expected at least 1");
  if (options.data.empty() && (options.samples || options.percentile || !options.method.empty()))
    reject(
        "--calib-samples, --calib-method and --calib-percentile apply with --calib; add that, or "
        "leave them out");
  if (options.cache.empty() || path_exists(options.cache)) return;
  if (options.data.empty())
    reject("--calib-cache: {} does not exist; give --calib to make it",
           quote(options.cache.string()));
  require_writable(options.cache);
}

void check_rewrite(const Recipe& recipe) {
  if (!recipe.rewrite.empty())
    require_choice("--rewrite", recipe.rewrite, {"none", "repair", "all"});
  if (recipe.rewrite == "none" && !recipe.target.empty())
    reject("--target says what to repair for, and --rewrite none repairs nothing; keep one");
}

void check_recipe(const Options& options, const graph::OnnxModel* model) {
  const Recipe& recipe = options.recipe;
  if (options.images != ImageOptions{} && recipe.calibration.data.empty())
    reject(
        "options for images apply with images, in --data, --calib or --input; add one, or leave "
        "them out");
  if (options.text != TextOptions{} && recipe.calibration.data.empty())
    reject("options for text apply with text, in --data or --calib; add one, or leave them out");
  if (options.labels != LabelOptions{} || !tasks::task_options_given(options.task).empty())
    reject("options for labels and tasks apply to `eval`; leave them out");
  check_rewrite(recipe);
  check_precision(recipe, model);
  const std::size_t profiles = std::max<std::size_t>(recipe.builder.profiles.size(), 1);
  if (const int used = options.load.profile;
      model != nullptr && (used < 0 || std::cmp_greater_equal(used, profiles))) {
    reject("--use-profile {}: the build has {}, numbered from 0", used,
           plural(profiles, "profile"));
  }
  check_cache_path(options.cache.timing_cache);
  check_cache_path(options.cache.runtime_cache);
}

void require_no_recipe(const Options& options, const std::string& label) {
  runtime::OptionValues given = runtime::options_of(options.recipe);
  if (!options.cache.timing_cache.empty()) given["timing-cache"] = options.cache.timing_cache;
  if (options.cache.fresh) given["fresh"] = "";
  if (given.empty()) return;
  reject("{} is already built, so {} cannot apply; leave that out, or give the ONNX model", label,
         runtime::spell_options(given));
}

}  // namespace trtdyno::prepare
