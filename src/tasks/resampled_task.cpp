#include "tasks/resampled_task.hpp"

#include <numeric>

#include "core/csv.hpp"
#include "stats/bootstrap.hpp"

namespace trtdyno::tasks {

const ResampledTask::Figures& ResampledTask::figures() const {
  if (figures_ && figures_->task.count == count()) return *figures_;
  Figures& found = figures_.emplace(work_out());
  TaskResult& task = found.task;
  task.count = count();
  task.value = task.values.at(task.metric);
  task.interval =
      stats::bootstrap_interval(task.value, found.resampled, count(), found.variance_factor);
  if (auto& ends = task.interval; ends && task.metric != "psnr")
    ends = {std::max(ends->lo, task.metric == "spearman" ? -1.0 : 0.0), std::min(ends->hi, 1.0)};
  return found;
}

void ResampledTask::add_to(Result& result, const Reporter& reporter) const {
  result.task = figures().task;
  for (const Diagnostic& diagnostic : figures().diagnostics) reporter.report(diagnostic);
}

TaskComparison ResampledTask::compare(const ScoredTask& baseline) const {
  const Figures& old = dynamic_cast<const ResampledTask&>(baseline).figures();
  std::vector<double> differences;
  std::ranges::transform(figures().resampled, old.resampled, std::back_inserter(differences),
                         std::minus());
  const double difference = figures().task.value - old.task.value;
  return {.metric = old.task.metric,
          .difference = difference,
          .difference_interval =
              stats::bootstrap_interval(difference, differences, count(), old.variance_factor),
          .most_different = most_different(baseline)};
}

std::string SampleFigures::to_csv(const std::string& heading) const {
  std::string text = "sample," + heading + "\n";
  for (std::size_t at = 0; at < names.size(); ++at)
    text += fmt::format("{},{}\n", csv_text(names[at]), values[at]);
  return text;
}

std::vector<DifferingSample> SampleFigures::against(const SampleFigures& baseline) const {
  std::vector<double> differences;
  std::ranges::transform(values, baseline.values, std::back_inserter(differences), std::minus());
  std::vector<DifferingSample> samples;
  for (const std::size_t at : largest_of(differences))
    samples.push_back({names[at], differences[at]});
  return samples;
}

Diagnostic outputs_not_finite(std::size_t samples) {
  return diagnose(Severity::warning, "outputs-not-finite",
                  "the outputs for {0} hold NaN or infinity, which scores nothing; `trtdyno check "
                  "--find-layer` finds the cause",
                  plural(samples, "sample"), fmt::arg("samples", samples));
}

data::Places largest_of(const std::vector<double>& differences) {
  constexpr std::size_t kMost = 6;
  data::Places places(differences.size());
  std::iota(places.begin(), places.end(), std::size_t{0});
  std::erase_if(places, [&](std::size_t at) { return !(std::abs(differences[at]) > 0); });
  std::ranges::stable_sort(places, std::greater(),
                           [&](std::size_t at) { return std::abs(differences[at]); });
  places.resize(std::min(places.size(), kMost));
  return places;
}

}  // namespace trtdyno::tasks
