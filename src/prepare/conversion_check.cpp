#include "prepare/conversion_check.hpp"

#include "core/fail.hpp"
#include "prepare/prepare.hpp"
#include "prepare/runners.hpp"
#include "rewrite/passes.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::prepare {
namespace {

constexpr const char* kChecking = "checking the outputs";
constexpr std::size_t kSamplesForEngine = 32;
/// Of each limit, what a search may use up.
constexpr double kShareForSearch = 0.75;

/// ONNX Runtime's own words, for what says nothing against the model.
bool is_beyond_runtime(std::string_view message) {
  return contains(message, "Could not find an implementation") ||
         contains(message, "official support for domain");
}

std::string source_label(const Calibrator& calibrator) {
  return name_for(runtime::data_of(calibrator.model()).path) + " in FP32";
}

bool takes(const std::vector<Port>& inputs, const data::Batch& batch) {
  return std::ranges::all_of(inputs, [&](const Port& input) {
    if (!batch.inputs.contains(input.name)) return false;
    const Shape& shape = batch.inputs.at(input.name).shape();
    const auto fits = [](std::int64_t fixed, std::int64_t given) {
      return fixed < 0 || fixed == given;
    };
    const auto& range = input.shape_range;
    return !input.rank_known ||
           (std::ranges::equal(input.shape, shape, fits) &&
            (!range || (std::ranges::equal(range->min, shape, std::less_equal()) &&
                        std::ranges::equal(shape, range->max, std::less_equal()))));
  });
}

}  // namespace

tasks::ComparisonHints hints_of(const graph::OnnxModel& source) {
  return {.selected = graph::selecting_sources(source.graph->proto())};
}

tasks::Grounds grounds_of(const graph::OnnxModel& source, std::string reference,
                          precision::Arithmetic arithmetic, std::vector<Port> generated) {
  return {std::move(reference), arithmetic, std::move(generated),
          graph::random_sources(source.graph->proto())};
}

OutputCheck ConversionCheck::judge(const graph::Graph& converted) {
  Reference* const reference = calibrator_.reference();
  if (reference == nullptr) return tasks::unchecked(calibrator_.obstacle());
  const graph::OnnxModel& source = runtime::onnx_of(calibrator_.model());
  const Samples& samples = calibrator_.samples();
  tasks::ComparisonHints hints = hints_of(source);
  hints.name_of = std::bind_front(&Samples::name_of, &samples);
  tasks::OutputError error(reference->expected(), hints);
  try {
    tasks::run_batches(calibrator_.batches(),
                       {{cpu_runner(rewrite::emulate_half(converted), {}, reporter_), &error}},
                       kChecking, reporter_);
  } catch (const InputError& failure) {
    runtime::data_of(calibrator_.model()).require_weights_unchanged();
    if (is_beyond_runtime(failure.what())) return tasks::unchecked(failure.what());
    return {.verdict = "mismatch",
            .summary = fmt::format("it does not run, though its source does: {}", failure.what())};
  }
  const OutputCheck check = tasks::judge(
      error, tasks::limits_for(arithmetic_),
      grounds_of(source, source_label(calibrator_) + ", both on the CPU with a GPU's rounding",
                 arithmetic_, samples.generated()));
  if (tasks::is_mismatch(check))
    worst_places_.insert(error.batch_of(tasks::deciding_output(check)));
  return check;
}

std::unique_ptr<tasks::OutputError> ConversionCheck::error_on_worst(const graph::Graph& converted) {
  if (worst_places_.empty()) return nullptr;
  if (worst_.size() != worst_places_.size()) {
    worst_.clear();
    expected_of_worst_.clear();
    std::size_t place = 0;
    calibrator_.batches().for_each([&](std::size_t /*feed*/, const data::Batch& batch) {
      if (!worst_places_.contains(place++)) return;
      worst_.push_back(batch);
      expected_of_worst_.push_back(calibrator_.reference()->expected()(place - 1, batch));
    });
  }
  const graph::OnnxModel& source = runtime::onnx_of(calibrator_.model());
  auto error = std::make_unique<tasks::OutputError>(tasks::expected_in(expected_of_worst_),
                                                    hints_of(source));
  try {
    tasks::run_batches(data::source_of(worst_, reporter_),
                       {{cpu_runner(rewrite::emulate_half(converted), {}, reporter_), error.get()}},
                       "looking for the nodes at fault", reporter_);
  } catch (const InputError&) {
    return nullptr;
  }
  return error;
}

bool ConversionCheck::passes_on_worst(const graph::Graph& converted) {
  const auto error = error_on_worst(converted);
  tasks::Limits limits = tasks::limits_for(arithmetic_);
  if (limits.damage) limits.damage->typical *= kShareForSearch;
  return error && !tasks::is_mismatch(
                      tasks::judge(*error, limits,
                                   grounds_of(runtime::onnx_of(calibrator_.model()), "",
                                              arithmetic_, calibrator_.samples().generated())));
}

double ConversionCheck::harm_on_worst(const graph::Graph& converted) {
  const auto error = error_on_worst(converted);
  return std::pow(std::min(error ? error->rms_error().value_or(1) : 1, 1.0), 2);
}

/// Calibration data of another size leave the inputs that the engine was built for.
void EngineCheck::choose_samples(const std::vector<Port>& inputs) {
  Options options = calibrator_->options();
  const std::size_t most =
      std::min(kSamplesForEngine, calibration_samples(options.recipe.calibration));
  for (const bool calibration : {true, false}) {
    if (!calibration && std::exchange(options.recipe.calibration, {}).data.empty()) break;
    try {
      const Samples& samples = samples_.emplace(calibrator_->model(), options, reporter_.quiet(),
                                                SampleChoice{.full_batches = true});
      batches_ = data::read_all(samples.batches(most));
      std::erase_if(batches_, [&](const data::Batch& batch) { return !takes(inputs, batch); });
      obstacle_ =
          samples.obstacle().empty() ? "the engine takes none of the samples" : samples.obstacle();
      if (batches_.empty()) continue;
      tasks::run_batches(data::source_of(batches_, reporter_),
                         {{calibrator_->open_source(), &expected_}}, kChecking, reporter_);
      obstacle_.clear();
      return;
    } catch (const InputError& error) {
      runtime::data_of(calibrator_->model()).require_weights_unchanged();
      obstacle_ = split(error.what(), "\n").front();
      expected_ = {};
    }
  }
}

OutputCheck EngineCheck::judge(const Engine& engine, precision::Arithmetic arithmetic) {
  const EngineData& loaded = data_of(engine);
  if (batches_.empty() && obstacle_.empty()) choose_samples(loaded.signature.inputs);
  if (!obstacle_.empty() || !samples_) return tasks::unchecked(obstacle_);
  for (TensorMap& outputs : expected_.outputs)
    std::erase_if(outputs, [&](const auto& entry) {
      return find_named(loaded.signature.outputs, entry.first) == nullptr;
    });
  const graph::OnnxModel& source = runtime::onnx_of(calibrator_->model());
  tasks::ComparisonHints hints = hints_of(source);
  hints.name_of = std::bind_front(&Samples::name_of, &*samples_);
  tasks::OutputError error(tasks::expected_in(expected_.outputs), hints);
  tasks::run_batches(data::source_of(batches_, reporter_), {{runner_for(engine), &error}},
                     kChecking, reporter_);
  const std::string reference = fmt::format("{} on the CPU, against the engine on {}",
                                            source_label(*calibrator_), loaded.origin.backend.name);
  return tasks::judge(error, tasks::limits_for(arithmetic),
                      grounds_of(source, reference, arithmetic, samples_->generated()));
}

}  // namespace trtdyno::prepare
