#include "report/trends.hpp"

#include <algorithm>

#include "core/units.hpp"
#include "report/html/plot.hpp"
#include "report/result_text.hpp"
#include "report/table.hpp"

namespace trtdyno::report {
namespace {

Distribution latency_of(const Result* run) { return run->latency_ms.value_or(Distribution{}); }

Interval ends_of(const Distribution& latency) {
  return latency.median_interval.value_or(Interval{latency.median, latency.median});
}

std::string chart_of(const Trend& trend) {
  std::vector<double> places;
  std::vector<double> medians;
  std::vector<Interval> intervals;
  Axis y{"median latency, ms", {HUGE_VAL, 0}};
  for (const Result* run : trend.runs) {
    const Distribution latency = latency_of(run);
    places.push_back(static_cast<double>(places.size() + 1));
    medians.push_back(latency.median);
    const Interval& ends = intervals.emplace_back(ends_of(latency));
    y.span = {std::min(y.span.lo, ends.lo), std::max(y.span.hi, ends.hi)};
  }
  Plot plot({.label = "run", .span = {1, places.back()}, .whole_numbers = true}, y);
  plot.line(places, medians, "thread");
  for (std::size_t at = 0; at < places.size(); ++at) {
    plot.line(std::array{places[at], places[at]}, std::array{intervals[at].lo, intervals[at].hi},
              "line");
    plot.dot(places[at], medians[at], false,
             fmt::format("{}: {} ms", label_of_run(*trend.runs[at]), format_number(medians[at])),
             "dot");
  }
  return plot.finish(
      trend.name, fmt::format("From {} to {}. Each bar is a 95% interval.",
                              label_of_run(*trend.runs.front()), label_of_run(*trend.runs.back())));
}

}  // namespace

std::vector<Trend> trends_in(const Report& report) {
  std::map<Names, Trend> all;
  for (const Result& result : report.results) {
    if (!result.latency_ms || result.history.empty()) continue;
    Trend& trend = all[{result.history, result.backend.name, result.backend.device,
                        describe_mode(result), std::to_string(result.backend.threads.value_or(0)),
                        std::to_string(result.batch.value_or(0))}];
    trend.name = result.history;
    trend.runs.push_back(&result);
  }
  std::vector<Trend> trends;
  for (auto& [key, trend] : all) {
    if (trend.runs.size() < 2) continue;
    std::ranges::stable_sort(trend.runs, {}, &Result::time);
    trends.push_back(std::move(trend));
  }
  return trends;
}

std::string label_of_run(const Result& result) {
  return result.tag.empty() ? result.time : result.tag;
}

std::string describe_trend(const Trend& trend) {
  const Distribution first = latency_of(trend.runs.front());
  const Distribution last = latency_of(trend.runs.back());
  const bool apart = first.median_interval && last.median_interval &&
                     (ends_of(first).hi < ends_of(last).lo || ends_of(last).hi < ends_of(first).lo);
  return fmt::format("Over {} runs, {} went from {} ms ({}) to {} ms ({}): {:+.1f}%{}.",
                     trend.runs.size(), trend.name, format_number(first.median),
                     label_of_run(*trend.runs.front()), format_number(last.median),
                     label_of_run(*trend.runs.back()), 100 * (last.median / first.median - 1),
                     apart ? "" : ", which may be noise");
}

std::string trend_charts(const std::vector<Trend>& trends) {
  std::string charts;
  for (const Trend& trend : trends) charts += chart_of(trend);
  return charts;
}

}  // namespace trtdyno::report
