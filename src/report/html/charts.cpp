#include "report/html/charts.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/units.hpp"
#include "report/html/plot.hpp"
#include "report/result_text.hpp"
#include "report/tuning_text.hpp"
#include "result/document.hpp"
#include "stats/quantile.hpp"

namespace trtdyno::report {
namespace {

constexpr std::size_t kMostBins = 48;
constexpr std::size_t kMostColumns = 120;
constexpr std::size_t kLayersShown = 15;

std::string histogram_of(const Distribution& latency, const std::vector<double>& sorted) {
  const Interval shown{sorted.front(), sorted[sorted.size() - 1 - sorted.size() / 100]};
  const auto bins = std::min(kMostBins, 1 + 2 * static_cast<std::size_t>(std::sqrt(sorted.size())));
  const double width = std::max((shown.hi - shown.lo) / static_cast<double>(bins), 1e-12);
  std::vector<double> counts(bins);
  std::size_t beyond = 0;
  for (const double ms : sorted) {
    const double place = std::min((ms - shown.lo) / width, static_cast<double>(bins - 1));
    ms > shown.hi || !(place >= 0) ? static_cast<double>(++beyond)
                                   : ++counts[static_cast<std::size_t>(place)];
  }
  Plot plot({"latency, ms", shown}, {"runs", {0, span_of(counts).hi}});
  plot.box(latency.median_interval.value_or(Interval{latency.median, latency.median}),
           plot.y_span(), "mark");
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const double from = shown.lo + width * static_cast<double>(bin);
    if (counts[bin] > 0) plot.box({from, from + 0.9 * width}, {0, counts[bin]}, "bar");
  }
  return plot.finish(
      "Distribution",
      fmt::format("The stripe is the median's interval.{}",
                  beyond == 0 ? ""
                              : fmt::format(" The slowest {} of {} are off the chart, up to {} ms.",
                                            beyond, sorted.size(), format_number(sorted.back()))));
}

/// Long series become columns, each with its median and the middle 90% of its values.
Plot course_of(const std::vector<double>& values, const Axis& x, const std::string& label,
               std::optional<double> floor) {
  const std::size_t columns = std::min(values.size(), kMostColumns);
  std::array<std::vector<double>, 4> lines;
  auto& [places, low, middle, high] = lines;
  for (std::size_t at = 0; at < columns; ++at) {
    const std::size_t first = at * values.size() / columns;
    const auto sorted = stats::sorted_copy(
        std::span(values).subspan(first, (at + 1) * values.size() / columns - first));
    places.push_back(x.span.hi * (static_cast<double>(at) + 0.5) / static_cast<double>(columns));
    low.push_back(stats::quantile(sorted, 0.05));
    middle.push_back(stats::quantile(sorted, 0.5));
    high.push_back(stats::quantile(sorted, 0.95));
  }
  Plot plot(x, {label, {std::min(span_of(low).lo, floor.value_or(INFINITY)), span_of(high).hi}});
  plot.band(places, low, high);
  plot.line(places, middle, "line");
  return plot;
}

struct Point {
  double x;
  double y;
  std::string label;
  std::string tip;
  std::string kind = "dot";
  /// Points of one series are joined by a line.
  std::string series;
};

Plot scatter(const std::vector<Point>& points, Axis x, Axis y) {
  for (const Point& point : points) {
    x.span = {std::min(x.span.lo, point.x), std::max(x.span.hi, point.x)};
    y.span = {std::min(y.span.lo, point.y), std::max(y.span.hi, point.y)};
  }
  Plot plot(x, y);
  std::map<std::string, std::map<double, double>> lines;
  for (const Point& point : points) {
    if (!point.series.empty()) lines[point.series][point.x] = point.y;
  }
  for (const auto& [series, line] : lines) {
    const auto xs = std::views::keys(line);
    const auto ys = std::views::values(line);
    plot.line(std::vector(xs.begin(), xs.end()), std::vector(ys.begin(), ys.end()), "thread");
  }
  for (const Point& point : points)
    plot.dot(point.x, point.y, !point.label.empty(), point.tip, point.kind);
  for (const Point& point : points) {
    if (!point.label.empty()) plot.label(point.x, point.y, point.label);
  }
  return plot;
}

/// A labelled row with a track. The ends are shares of the track's width.
std::string row_of(const std::string& label, const std::string& value, const std::string& marks) {
  return fmt::format(
      R"(<div class="row"><span>{}</span><b>{}</b><div class="track">{}</div></div>)",
      escape_html(label), escape_html(value), marks);
}

std::string mark_of(std::string_view kind, double from, double to) {
  return fmt::format(R"(<i class="{}" style="left:{:.2f}%;width:{:.2f}%"></i>)", kind, 100 * from,
                     100 * (to - from));
}

/// Along a series only the batch changes or, where all have one batch, only the shapes or the load.
std::string series_of(const Result& result, bool batches_differ) {
  std::string series = result.model.hash + result.backend.name + result.backend.device +
                       result.precision.requested + result.tag;
  if (!batches_differ) return series;
  for (const TensorInfo& input : result.inputs)
    series += input.shape.empty() ? "" : format_shape({input.shape.begin() + 1, input.shape.end()});
  return series + describe_mode(result) + std::to_string(result.backend.threads.value_or(0));
}

std::vector<Point> trial_points(const Tuning& tuning) {
  std::vector<Point> trials;
  for (const Trial& trial : tuning.trials) {
    if (trial.latency_ms && trial.loss && trial.loss->rms_error)
      trials.push_back({*trial.latency_ms, 100 * *trial.loss->rms_error,
                        tuning.held_out.contains(trial.name) ? trial.name : "", trial.name,
                        trial.loss->within_budget ? "dot" : "over"});
  }
  return trials;
}

}  // namespace

std::string latency_charts(const Distribution& latency) {
  const std::vector<double>& samples = latency.samples;
  if (samples.size() < 2) return "";
  return histogram_of(latency, stats::sorted_copy(samples)) +
         course_of(samples, {"run", {0, static_cast<double>(samples.size())}}, "latency, ms",
                   std::nullopt)
             .finish("Course over time", samples.size() > kMostColumns
                                             ? "The running median, and the middle 90% of the runs."
                                             : "");
}

std::string power_chart(const std::vector<double>& watts, double seconds,
                        std::optional<double> idle_w) {
  if (watts.size() < 2) return "";
  const Axis x = seconds > 0 ? Axis{"time, s", {0, seconds}}
                             : Axis{"reading", {0, static_cast<double>(watts.size())}};
  Plot plot = course_of(watts, x, "power, W", 0);
  if (idle_w)
    plot.line(std::array{plot.x_span().lo, plot.x_span().hi}, std::array{*idle_w, *idle_w},
              "limit");
  return plot.finish("Power over time", idle_w ? "The dashed line is the idle power." : "");
}

std::string comparison_chart(const std::vector<Comparison>& comparisons) {
  const auto ends_of = [](const Comparison& one) {
    return one.speedup_interval.value_or(
        Interval{one.speedup.value_or(1), one.speedup.value_or(1)});
  };
  double reach = 0.03;
  for (const Comparison& one : comparisons)
    reach = std::max({reach, 1.1 * std::abs(std::log(ends_of(one).lo)),
                      1.1 * std::abs(std::log(ends_of(one).hi))});
  const auto place = [&](double speedup) { return 0.5 + std::log(speedup) / reach / 2; };
  std::string rows;
  for (const Comparison& one : comparisons) {
    const std::string verdict(result::to_string(one.verdict));
    rows +=
        row_of(one.candidate + " against " + one.baseline,
               fmt::format(
                   "{}: {}×{}", verdict, format_number(one.speedup.value_or(1)),
                   one.speedup_interval ? " (" + format_interval(*one.speedup_interval) + ")" : ""),
               mark_of("margin", place(1 / (1 + one.margin)), place(1 + one.margin)) +
                   mark_of("interval " + verdict, place(ends_of(one).lo), place(ends_of(one).hi)));
  }
  return rows.empty() ? ""
                      : rows +
                            "<p class=small>Each bar is a speed-up's 95% interval. The grey stripe "
                            "is what counts as equal, and faster is to its right.</p>";
}

std::string sweep_charts(const std::vector<Result>& results) {
  std::vector<Point> rates;
  std::vector<Point> energies;
  std::string legend;
  const bool batches_differ =
      std::ranges::adjacent_find(results, std::not_equal_to(), &Result::batch) != results.end();
  for (const Result& result : results) {
    if (!result.latency_ms || !result.throughput) continue;
    Point point{result.latency_ms->median,
                result.throughput->samples_per_s,
                std::to_string(rates.size() + 1),
                result.id,
                "dot",
                series_of(result, batches_differ)};
    rates.push_back(point);
    point.y = result.energy.value_or(Energy{}).mj_per_sample.value_or(0);
    if (point.y > 0) energies.push_back(point);
    legend += "<li>" + escape_html(result.id) + "</li>";
  }
  if (rates.size() < 2) return "";
  const Axis x{"median latency, ms", {}};
  return scatter(rates, x, {"samples a second", {}})
             .finish("Throughput against latency",
                     "Up and to the left is better. A line joins the batches of one model, "
                     "precision and length.") +
         (energies.size() < 2
              ? ""
              : scatter(energies, x, {"mJ a sample", {}}).finish("Energy against latency", "")) +
         "<ol>" + legend + "</ol>";
}

std::string layer_chart(std::vector<LayerTime> layers) {
  if (layers.empty()) return "";
  std::ranges::stable_sort(layers, std::greater(), &LayerTime::mean_ms);
  std::string rows;
  double shown = 0;
  for (const LayerTime& layer : layers | std::views::take(kLayersShown)) {
    rows +=
        row_of(shorten(layer.name, 90),
               fmt::format("{} ms, {:.1f}%", format_number(layer.mean_ms, 3), 100 * layer.share),
               mark_of("share", 0, layer.share / layers.front().share));
    shown += layer.share;
  }
  return fmt::format(
      "{}<p class=small>The slowest {} of {} take {:.0f}% of the time, in a separate and slower "
      "pass.</p>",
      rows, std::min(layers.size(), kLayersShown), plural(layers.size(), "layer"), 100 * shown);
}

std::string front_charts(const std::vector<Result>& results, const Tuning& tuning) {
  std::vector<Point> latencies;
  std::vector<Point> energies;
  const std::vector<Point> trials = trial_points(tuning);
  for (const Result& result : results) {
    const auto loss = tuning.held_out.find(result.id);
    const auto lost = loss == tuning.held_out.end() ? std::nullopt : loss->second.value;
    if (!lost || !result.latency_ms) continue;
    Point point{result.latency_ms.value_or(Distribution{}).median,
                shown_loss(tuning, *lost),
                result.id,
                result.id,
                result.id == tuning.winner ? "winner" : "dot",
                holds(tuning.front, result.id) ? "front" : ""};
    latencies.push_back(point);
    point.x = result.energy.value_or(Energy{}).mj_per_inference.value_or(0);
    if (point.x > 0) energies.push_back(point);
  }
  const double budget = shown_loss(tuning, tuning.budget);
  const auto front = [&](const std::vector<Point>& points, const std::string& label,
                         const char* title) {
    Plot plot = scatter(points, {label, {}}, {loss_label(tuning), {0, budget}});
    if (!tuning.min_speedup)
      plot.line(std::array{plot.x_span().lo, plot.x_span().hi}, std::array{budget, budget},
                "limit");
    return points.empty()
               ? ""
               : plot.finish(title,
                             tuning.min_speedup
                                 ? "On the held-out samples."
                                 : "On the held-out samples. The dashed line is the budget.");
  };
  return front(latencies, "median latency, ms", "Speed against accuracy") +
         front(energies, "mJ an inference", "Energy against accuracy") +
         scatter(trials, {"median latency, ms", {}}, {"outputs' error, %", {}})
             .finish("The search", "Each trial that was evaluated. Hollow ones broke the budget.");
}

}  // namespace trtdyno::report
