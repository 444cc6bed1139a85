#include "operations/saved_comparison.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "operations/gate.hpp"
#include "operations/timed_engine.hpp"
#include "stats/paired.hpp"

namespace trtdyno::operations {
namespace {

std::vector<Result> timed_in(const Report& report, const std::string& label) {
  std::vector<Result> results = report.results;
  std::erase_if(results, [](const Result& result) {
    return !result.latency_ms || !(result.latency_ms->median > 0);
  });
  if (results.empty())
    reject("{} holds no timings; give files that `trtdyno bench --json` wrote", quote(label));
  return results;
}

/// The two runs are independent, so their intervals' sides add as squares, on the logarithm.
Comparison compare_runs(const Distribution& before, const Distribution& after, double margin) {
  Comparison found{.margin = margin, .speedup = before.median / after.median};
  if (!before.median_interval || !after.median_interval) return found;
  const auto side = [](double one, double other) { return std::log(one / other); };
  const double gain = side(before.median, after.median);
  const Interval ends{gain - std::hypot(side(before.median, before.median_interval->lo),
                                        side(after.median_interval->hi, after.median)),
                      gain + std::hypot(side(before.median_interval->hi, before.median),
                                        side(after.median, after.median_interval->lo))};
  if (!std::isfinite(ends.hi - ends.lo)) return found;
  found.speedup_interval = {std::exp(ends.lo), std::exp(ends.hi)};
  found.verdict = stats::judge(ends, margin);
  return found;
}

}  // namespace

Report compare_saved(const std::vector<Report>& reports, const Names& labels, double margin,
                     const Reporter& reporter) {
  if (reports.size() < 2) reject("compare needs two saved results or more");
  if (!(margin >= 0 && margin < 1))
    reject("--margin: expected 0% to under 100%, got {}%", 100 * margin);
  const Names distinct = distinct_ids(labels);
  Report all;
  const auto keep = [&](Result result, std::size_t place) {
    result.id += " (" + distinct[place] + ")";
    return all.results.emplace_back(std::move(result)).id;
  };
  const std::vector<Result> baseline = timed_in(reports.front(), labels.front());
  for (const Result& result : baseline) keep(result, 0);
  for (std::size_t place = 1; place < reports.size(); ++place) {
    const std::vector<Result> later = timed_in(reports[place], labels[place]);
    for (const Result& result : later) {
      const std::string id = keep(result, place);
      const auto old = baseline.size() + later.size() == 2
                           ? baseline.begin()
                           : std::ranges::find(baseline, result.id, &Result::id);
      if (old == baseline.end()) {
        reporter.warn("not-in-baseline",
                      "{id:?} has no result of its name in the first file, so it is not compared",
                      fmt::arg("id", id));
        continue;
      }
      Comparison& one = all.comparisons.emplace_back(
          compare_runs(old->latency_ms.value_or(Distribution{}),
                       result.latency_ms.value_or(Distribution{}), margin));
      one.baseline = old->id + " (" + distinct.front() + ")";
      one.candidate = id;
      for (const std::string& difference : circumstances_that_differ(*old, result))
        reporter.warn("runs-differ", "{id:?} is compared across {difference}", fmt::arg("id", id),
                      fmt::arg("difference", difference));
    }
  }
  if (all.comparisons.empty())
    reject("no result has the same id in two of the files; measure them with the same --name");
  return all;
}

}  // namespace trtdyno::operations
