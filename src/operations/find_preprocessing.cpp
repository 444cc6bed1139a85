#include "operations/find_preprocessing.hpp"

#include "core/fail.hpp"
#include "data/images/presets.hpp"
#include "stats/rates.hpp"
#include "tasks/top_k.hpp"
#include "trtdyno/accuracy.hpp"

namespace trtdyno::operations {
namespace {

constexpr std::size_t kSamplesToChoose = 512;

/// Each preset's result on the model as it is, the best first.
std::vector<Result> try_presets(const Model& model, const Options& options, DataOptions data,
                                const Reporter& reporter) {
  std::vector<Job> jobs;
  for (const std::string& preset : data::classifier_presets()) {
    Job& job = jobs.emplace_back(Job{model, options, {}, preset});
    job.options.images.preprocess = preset;
    job.options.recipe = {.parse = options.recipe.parse, .builder = options.recipe.builder};
    job.options.observer = reporter.quiet().observer();
  }
  data.samples = std::min(data.samples.value_or(kSamplesToChoose), kSamplesToChoose);
  std::vector<Result> results =
      evaluate(jobs, {.data = data, .predictions = true}, reporter.quiet().observer()).results;
  reporter.throw_if_cancelled();
  std::ranges::stable_sort(results, std::greater(), [](const Result& result) {
    return result.accuracy.value_or(Accuracy{}).top1_correct;
  });
  return results;
}

bool is_clearly_better(const Accuracy& best, const Accuracy& other) {
  std::size_t gained = 0;
  std::size_t lost = 0;
  for (std::size_t at = 0; at < best.predictions.size(); ++at) {
    const bool right = best.predictions[at].rank == 1;
    if (right != (other.predictions.at(at).rank == 1)) ++(right ? gained : lost);
  }
  return stats::paired_difference_interval(gained, lost, best.count).lo > 0;
}

}  // namespace

Options with_preprocessing_found(const Model& model, Options options, const DataOptions& data,
                                 const Reporter& reporter) {
  if (options.images.preprocess != "auto") return options;
  const std::vector<Result> results = try_presets(model, options, data, reporter);
  const Accuracy best = results.front().accuracy.value_or(Accuracy{});
  Names counts;
  bool clear = !tasks::is_near_chance(best);
  for (const Result& result : results) {
    const Accuracy own = result.accuracy.value_or(Accuracy{});
    counts.push_back(fmt::format("{} {}", result.name, own.top1_correct));
    clear = clear && (&result == results.data() || is_clearly_better(best, own));
  }
  if (!clear)
    reject(
        "--preprocess auto: no preset is clearly the best on {}, of which they get right: {}. Give "
        "more images, or name the model's own",
        plural(best.count, "image"), join(counts));
  options.images.preprocess = results.front().name;
  reporter.note(
      "preprocessing-found", "preprocessing as {name} does. Of {0}, the presets get right: {1}",
      plural(best.count, "image"), join(counts), fmt::arg("name", options.images.preprocess));
  return options;
}

}  // namespace trtdyno::operations
