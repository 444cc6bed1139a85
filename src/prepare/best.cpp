#include "prepare/best.hpp"

#include "backends/selection.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"
#include "measure/sampler.hpp"
#include "prepare/build_plan.hpp"
#include "prepare/conversion_check.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/load.hpp"
#include "stats/median_interval.hpp"

namespace trtdyno::prepare {
namespace {

using precision::Arithmetic;

/// A less exact precision has to be clearly faster: builds alone differ by about this.
constexpr double kLeastGain = 1.02;

struct Candidate {
  std::string precision;
  Arithmetic arithmetic;
};

/// From the most exact.
std::vector<Candidate> candidates_for(const graph::OnnxModel& model, const Options& options,
                                      const runtime::Capabilities& can, const Reporter& reporter) {
  const Arithmetic own =
      std::max(can.gpu ? Arithmetic::tf32 : Arithmetic::fp32, precision::arithmetic_in(model));
  const bool quantises = !model.quantised() && has_calibration(options.recipe.calibration);
  if (!quantises && !model.quantised())
    reporter.note("no-calibration-data", "best: INT8 and FP8 are tried only with --calib");
  std::vector<Candidate> all{{"", own}};
  for (const precision::NumberFormat& format : precision::number_formats()) {
    if (offers(can, format) && (format.is_half() || (format.is_quantised() && quantises)))
      all.push_back({std::string(format.name), std::max(own, format.arithmetic)});
  }
  return all;
}

Options with_precision(Options options, const Candidate& candidate) {
  Recipe& recipe = options.recipe;
  recipe.precision = candidate.precision;
  if (!precision::is_quantised(candidate.precision))
    recipe.calibration = {.data = recipe.calibration.data, .samples = recipe.calibration.samples};
  if (candidate.precision.empty()) {
    recipe.calibration = {};
    options.images = {};
    options.text = {};
    recipe.precision_method.clear();
    recipe.convert_io = false;
  }
  return options;
}

class CandidateTimer {
 public:
  CandidateTimer(std::shared_ptr<Calibrator> calibrator, const Options& options,
                 const Reporter& reporter)
      : calibrator_(std::move(calibrator)),
        quiet_(reporter.quiet()),
        backend_(backends::open_backend(options, backends::Purpose::run,
                                        &runtime::data_of(calibrator_->model()), quiet_)),
        check_(calibrator_, quiet_) {
    if (const std::string& obstacle = calibrator_->samples().obstacle(); !obstacle.empty())
      reject("--precision best checks the outputs, and has no inputs: {}", obstacle);
    plan_inputs(runtime::onnx_of(calibrator_->model()).signature, options, quiet_)
        .require_real_work();
  }

  runtime::Capabilities capabilities() const { return backend_->capabilities(); }

  /// The median in milliseconds. Throws an Error if the outputs do not match.
  double time(const Options& options, Arithmetic arithmetic) {
    const Model& model = calibrator_->model();
    const data::InputPlan inputs = plan_inputs(runtime::onnx_of(model).signature, options, quiet_);
    const auto loaded = start_loading(backend_, runtime::data_of(model), quiet_);
    load_onnx(loaded, model, options, lower_for(*backend_, calibrator_, options, quiet_, Use::time),
              &inputs);
    const auto& own = loaded->origin.precision.check;
    const OutputCheck check =
        own ? *own : check_.judge(detail::Access::wrap<Engine>(loaded), arithmetic);
    if (own ? !check.passed : tasks::is_mismatch(check))
      reject("its check ends in {}: {}", quote(check.verdict), check.summary);
    const auto session = loaded->engine->open({.cuda_graph = std::nullopt, .reporter = quiet_});
    session->set_inputs(inputs.make(loaded->signature.inputs));
    const auto schedule = measure::serial(*session);
    measure::Sampler sampler(*schedule, {.max_time = Seconds(2)}, quiet_);
    sampler.warm_up();
    const measure::Samples timings = sampler.measure();
    quiet_.throw_if_cancelled();
    return stats::estimate_median(timings.latency).median;
  }

 private:
  std::shared_ptr<Calibrator> calibrator_;
  Reporter quiet_;
  std::shared_ptr<runtime::Backend> backend_;
  EngineCheck check_;
};

struct Timed {
  double ms;
  Options options;
  Candidate candidate;
};

/// Tries the winner on the simplified graph, unless the user chose a rewrite.
void try_simplified(std::shared_ptr<Calibrator>& calibrator, Timed& best,
                    const Reporter& reporter) {
  if (!best.options.recipe.rewrite.empty()) return;
  rewrite::Aim aim = calibrator->aim();
  aim.simplifies = true;
  Options options = best.options;
  options.recipe.rewrite = "all";
  const auto simplified = std::make_shared<Calibrator>(calibrator->model(), calibrator->options(),
                                                       reporter.quiet(), aim);
  try {
    const auto nodes = [](Calibrator& one) { return runtime::onnx_of(one.rewritten()).node_names; };
    if (nodes(*simplified) == nodes(*calibrator)) return;
    const double ms =
        CandidateTimer(simplified, options, reporter).time(options, best.candidate.arithmetic);
    reporter.note("rewrite-timed", "best: with --rewrite all, it takes {0} ms", format_number(ms),
                  fmt::arg("ms", ms));
    if (ms * kLeastGain >= best.ms) return;
    calibrator = simplified;
    best.options = std::move(options);
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    reporter.log(fmt::format("best: passing over --rewrite all: {}", error.what()));
  }
}

}  // namespace

Options choose_best(std::shared_ptr<Calibrator>& calibrator, const Options& options,
                    const Reporter& reporter) {
  CandidateTimer timer(calibrator, options, reporter);
  calibrator->rewritten();
  std::optional<Timed> best;
  for (const Candidate& candidate : candidates_for(runtime::onnx_of(calibrator->model()), options,
                                                   timer.capabilities(), reporter)) {
    const std::string name =
        candidate.precision.empty() ? "the model as it is" : candidate.precision;
    try {
      Options tried = with_precision(options, candidate);
      const double ms = timer.time(tried, candidate.arithmetic);
      reporter.note("precision-timed", "best: {0} takes {1} ms", name, format_number(ms),
                    fmt::arg("precision", candidate.precision), fmt::arg("ms", ms));
      if (!best || ms * kLeastGain < best->ms) best = {ms, std::move(tried), candidate};
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      runtime::data_of(calibrator->model()).require_weights_unchanged();
      reporter.warn("precision-passed-over", "best: passing over {0}: {cause}", name,
                    fmt::arg("precision", candidate.precision),
                    fmt::arg("cause", split(error.what(), "\n").front()));
    }
  }
  if (!best)
    reject(
        "--precision best: no precision both ran and matched FP32; try each with `trtdyno check`");
  try_simplified(calibrator, *best, reporter);
  // The engine that was checked and timed is the one in the cache.
  best->options.cache.fresh = false;
  return best->options;
}

}  // namespace trtdyno::prepare
