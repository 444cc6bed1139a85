#include "report/result_text.hpp"

#include <fmt/format.h>

#include <cmath>

#include "backends/kinds.hpp"
#include "core/units.hpp"
#include "report/accuracy_text.hpp"
#include "report/device_text.hpp"
#include "report/explanation_text.hpp"
#include "report/histogram.hpp"
#include "report/precision_text.hpp"
#include "report/serving_text.hpp"
#include "report/table.hpp"
#include "report/task_text.hpp"
#include "runtime/recipe_options.hpp"

namespace trtdyno {
namespace report {
namespace {

/// A decoder's profile has dozens of inputs.
constexpr std::size_t kLongestRecipe = 600;

// MLPerf's least count for a p99 that can be relied on.
constexpr std::size_t kRunsForP99 = 662;
constexpr std::size_t kLayersShown = 25;
constexpr std::size_t kNameWidth = 56;

std::string describe_set_up(const Result& result) {
  Names parts;
  const auto add = [&](std::string_view label, const std::optional<double>& ms,
                       const std::string& after = "") {
    if (ms) parts.push_back(fmt::format("{} {}{}", label, format_wall_time(*ms), after));
  };
  add("build", result.wall_ms.build, result.engine_cache == "hit" ? " (cached)" : "");
  add("load", result.wall_ms.load);
  add("warm-up", result.wall_ms.warmup,
      fmt::format(" ({})", plural(result.warmup_count.value_or(0), "run")));
  if (result.accuracy || result.task) {
    add("evaluating", result.wall_ms.measure);
    return join(parts);
  }
  add("measuring", result.wall_ms.measure,
      fmt::format(" ({})", plural(result.latency_ms ? result.latency_ms->count : 0, "run")));
  return join(parts);
}

std::string describe_median(const Distribution& latency) {
  const std::string median = fmt::format("{} ms median", format_number(latency.median));
  if (!latency.median_interval) return median + ", too few runs for an interval";
  const Interval& interval = *latency.median_interval;
  const double reach =
      std::max(latency.median - interval.lo, interval.hi - latency.median) / latency.median;
  return fmt::format("{}, 95% interval {} (±{}%{})", median, format_interval(interval),
                     format_number(100 * reach, 2), latency.converged ? "" : ", not converged");
}

std::string describe_limit(const LimitCheck& check) {
  if (!check.upper_bound_ms)
    return fmt::format("not met: too few runs to hold p{:g} against {:g} ms", check.percentile,
                       check.limit_ms);
  return fmt::format("{}: p{:g} is {} ms, at most {}, against {:g} ms",
                     check.met ? "met" : "not met", check.percentile, format_number(check.value_ms),
                     format_number(*check.upper_bound_ms), check.limit_ms);
}

std::string statistics(const Distribution& latency,
                       const std::map<std::string, Distribution>& phases) {
  Table table("lrrrrrrrr");
  table.add({"ms", "min", "mean", "median", "p90", "p95", "p99", "max", "stddev"});
  const auto add = [&](const char* label, const Distribution& times) {
    Names row{label};
    for (const double value : {times.min, times.mean, times.median})
      row.push_back(format_number(value));
    for (const auto& [percentile, value] :
         {std::pair{90.0, times.p90}, {95.0, times.p95}, {99.0, times.p99}})
      row.push_back(shows_percentile(percentile, times.count) ? format_number(value) : "");
    row.push_back(format_number(times.max));
    row.push_back(times.stddev ? format_number(*times.stddev, 2) : "");
    table.add(std::move(row));
  };
  add("latency", latency);
  for (const auto& [key, label] : {std::pair{"copy_in", "copy in"},
                                   {"compute", "compute"},
                                   {"copy_out", "copy out"},
                                   {"enqueue", "enqueue"}}) {
    const auto phase = phases.find(key);
    if (phase != phases.end() && phase->second.samples != latency.samples)
      add(label, phase->second);
  }
  table.drop_empty_columns();
  if (latency.count >= kRunsForP99) return table.to_text();
  if (!shows_percentile(99, latency.count))
    return table.to_text() +
           fmt::format("  Too few runs for p99; --iterations {} settles it.\n", kRunsForP99);
  return table.to_text() +
         fmt::format("  p99 is rough with so few runs; --iterations {} settles it.\n", kRunsForP99);
}

std::string layer_table(std::vector<LayerTime> layers) {
  std::ranges::stable_sort(layers, std::greater(), &LayerTime::mean_ms);
  Table table("rrll");
  table.add({"median ms", "share", "layer", "ONNX nodes"});
  for (const LayerTime& layer : layers | std::views::take(kLayersShown)) {
    const bool same = layer.onnx_nodes == Names{layer.name};
    table.add({format_number(layer.median_ms, 3), fmt::format("{:.1f}%", 100 * layer.share),
               shorten(layer.name, kNameWidth),
               same ? "the same" : shorten(join(layer.onnx_nodes), kNameWidth)});
  }
  const std::string rest =
      layers.size() > kLayersShown ? fmt::format("; --json has all {} layers", layers.size()) : "";
  return fmt::format("{}  From a separate, slower pass{}.\n", table.to_text(), rest);
}

void add_tensors(Table& table, const char* label, const std::vector<TensorInfo>& tensors) {
  std::vector<std::pair<std::string, std::string>> described;
  for (const auto& [name, dtype, shape] : tensors)
    described.emplace_back(name, format_type(dtype, shape));
  for (const std::string& line : grouped_lines(described))
    table.add({std::exchange(label, ""), line});
}

void add_limits(Table& table, const Result& result) {
  if (!result.latency_limit || result.capacity) return;
  for (const LimitCheck& check :
       result.latency_limits.empty() ? std::vector{*result.latency_limit} : result.latency_limits)
    table.add(
        {"limit", describe_limit(check) +
                      (result.mode.value_or(Mode{}).overloaded ? ", and the queue grows" : "")});
}

}  // namespace

Table summary_table(const Result& result) {
  Table table;
  if (result.status == Status::interrupted) table.add({"status", "interrupted"});
  if (result.status == Status::failed && !result.precision.check)
    table.add({"failed", result.error});
  if (result.latency_ms) {
    const std::size_t loads = result.repeat_medians_ms.size();
    table.add({"latency", describe_median(*result.latency_ms) +
                              (loads > 1 ? fmt::format(" over {} loads", loads) : "")});
  }
  if (const auto& rate = result.throughput) {
    table.add(
        {"throughput", fmt::format("{} inferences/s, {} samples/s at batch {}",
                                   format_number(rate->inferences_per_s),
                                   format_number(rate->samples_per_s), result.batch.value_or(1))});
  }
  add_accuracy(table, result);
  add_limits(table, result);
  add_serving(table, result);
  if (result.energy) add_energy(table, *result.energy, result.batch.value_or(1));
  if (!result.tag.empty()) table.add({"tag", result.tag});
  if (result.mode) table.add({"mode", describe_mode(result)});
  if (result.conditions) table.add({"device", describe_conditions(*result.conditions)});
  if (!result.recipe.empty())
    table.add({"built with", shorten(runtime::spell_options(result.recipe), kLongestRecipe)});
  if (!result.rewrites.empty()) table.add({"rewritten", describe_rewrites(result.rewrites)});
  add_precision(table, result.precision);
  add_tensors(table, "inputs", result.inputs);
  if (result.input_sets)
    table.add({"", fmt::format("the first of {}, which take turns", *result.input_sets)});
  add_tensors(table, "outputs", result.outputs);
  if (const std::string set_up = describe_set_up(result); !set_up.empty())
    table.add({"time", set_up});
  return table;
}

std::string describe_backend(const BackendIdentity& backend) {
  Names details;
  if (!backend.device.empty()) details.push_back(backend.device);
  if (backend.threads && backends::runs_on_cpu(backend.name))
    details.push_back(plural(static_cast<std::size_t>(*backend.threads), "thread"));
  if (backend.driver == "python") details.emplace_back("Python driver");
  return fmt::format("{} {}{}", backend.name, backend.version,
                     details.empty() ? "" : " (" + join(details) + ")");
}

std::string describe_mode(const Result& result) {
  const Mode mode = result.mode.value_or(Mode{});
  std::string load = mode.load;
  if (const auto& generation = result.generation)
    load += fmt::format(" {} tokens after {}", generation->new_tokens, generation->prompt_tokens);
  if (result.capacity) {
    load += mode.poisson ? " at the highest rate (Poisson)" : " at the highest rate";
  } else if (mode.rate_per_s) {
    load += fmt::format(" at {:g}/s{}", *mode.rate_per_s, mode.poisson ? " (Poisson)" : "");
  }
  if (mode.streams > 1 || mode.load == "pipelined")
    load += " on " + plural(static_cast<std::size_t>(mode.streams), "stream");
  if (backends::runs_on_cpu(result.backend.name)) return load + ", on the CPU";
  return join({load, mode.copies ? "with copies" : "no copies",
               mode.cuda_graph ? "CUDA graph" : "no CUDA graph",
               mode.flush_l2 ? "flushed L2" : "warm L2"});
}

std::string format_interval(const Interval& interval) {
  const auto decimals_for = [](double value, int digits) {
    return value > 0 ? digits - 1 - static_cast<int>(std::floor(std::log10(value))) : 0;
  };
  const int decimals = std::clamp(
      std::max(decimals_for(std::abs(interval.hi), 4), decimals_for(interval.hi - interval.lo, 1)),
      0, 9);
  const double scale = std::pow(10.0, decimals);
  constexpr double kSlack = 1e-6;
  return fmt::format("{0:.{2}f} to {1:.{2}f}", std::floor(interval.lo * scale + kSlack) / scale,
                     std::ceil(interval.hi * scale - kSlack) / scale, decimals);
}

}  // namespace report

std::string to_text(const Result& result) {
  const std::string where =
      result.backend.name.empty() ? "" : " on " + report::describe_backend(result.backend);
  Names blocks{printable(result.name + where) + "\n" + report::summary_table(result).to_text()};
  if (result.latency_ms && !result.explanation) {
    blocks.push_back(report::statistics(*result.latency_ms, result.phases_ms));
    blocks.push_back(report::histogram(result.latency_ms->samples));
  }
  if (!result.layers.empty() && !result.explanation)
    blocks.push_back(report::layer_table(result.layers));
  blocks.push_back(report::explanation_text(result));
  if (result.accuracy && !result.accuracy->per_class.empty())
    blocks.push_back(report::classes_table(result.accuracy->per_class).to_text());
  if (result.task && !result.task->per_class.empty())
    blocks.push_back(report::class_scores_table(*result.task).to_text());
  // Where it ran, the figures matter more; the JSON has this too.
  if (const auto& conversion = result.precision.conversion;
      conversion && !conversion->kept.empty() && result.backend.name.empty())
    blocks.push_back(report::kept_table(conversion->kept).to_text());
  if (result.check) blocks.push_back(report::differences_table(result.check->outputs).to_text());
  if (const auto& check = result.precision.check; check && result.status == Status::failed)
    blocks.push_back(report::differences_table(check->outputs).to_text());
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace trtdyno
