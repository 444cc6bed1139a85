#include "trtexec/summary.hpp"

#include <cmath>
#include <numeric>

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/units.hpp"
#include "measure/samples.hpp"
#include "stats/quantile.hpp"

namespace trtdyno::cli::trtexec {
namespace {

using stats::Series;

/// Six digits, and never an exponent, which scripts' patterns do not take.
std::string digits(double value) {
  std::string text = format_number(value, 6);
  if (contains(text, ".")) text.erase(text.find_last_not_of('0') + 1);
  return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
}

double sum_of(Series values) { return std::accumulate(values.begin(), values.end(), 0.0); }

std::string statistics_of(Series values, const std::vector<double>& percentiles) {
  const std::vector<double> sorted = stats::sorted_copy(values);
  std::string text = fmt::format("min = {} ms, max = {} ms, mean = {} ms, median = {} ms",
                                 digits(sorted.front()), digits(sorted.back()),
                                 digits(stats::mean(sorted)), digits(stats::quantile(sorted, 0.5)));
  for (const double percentile : percentiles) {
    const auto above =
        static_cast<std::size_t>((100 - percentile) * static_cast<double>(sorted.size()) / 100);
    text += fmt::format(", percentile({:g}%) = {} ms", percentile,
                        digits(sorted[sorted.size() - 1 - std::min(above, sorted.size() - 1)]));
  }
  return text;
}

/// Its latency is the sum of the three phases.
measure::Samples samples_of(const Trace& trace) {
  measure::Samples samples;
  for (const runtime::Timestamps& query : trace.queries)
    samples.add(query, query.start + query.queued);
  samples.span = std::ranges::max(samples.ends) -
                 std::ranges::min(trace.queries, {}, &runtime::Timestamps::start).start;
  return samples;
}

void print_averages(const measure::Samples& samples, std::size_t runs, Log& log) {
  std::string text = fmt::format("\n=== Trace details ===\nTrace averages of {} runs:", runs);
  for (std::size_t first = 0; runs > 0 && first + runs <= samples.size(); first += runs) {
    const auto mean = [&](Series values) {
      return digits(stats::mean(values.subspan(first, runs)));
    };
    text += fmt::format(
        "\nAverage on {} runs - GPU latency: {} ms - Host latency: {} ms (enqueue {} ms)", runs,
        mean(samples.compute), mean(samples.latency), mean(samples.enqueue));
  }
  log.info(text);
}

void warn_of_bounds(const measure::Samples& samples, const RunPlan& plan, Log& log) {
  const double compute = stats::median(samples.compute);
  // On a CPU, the call is the computing.
  if (stats::median(samples.enqueue) > 0.8 * compute && samples.enqueue != samples.compute)
    log.warn(fmt::format("* Throughput may be bound by Enqueue Time.{}",
                         plan.graph ? "" : " --useCudaGraph can raise it."));
  if (std::max(stats::median(samples.copy_in), stats::median(samples.copy_out)) >= compute)
    log.warn("* Throughput may be bound by the copies. --noDataTransfers leaves them out.");
  if (const double spread =
          100 * std::sqrt(stats::variance(samples.compute)) / stats::mean(samples.compute);
      spread > 1)
    log.warn(fmt::format("* GPU compute time is unstable, with coefficient of variance = {}%.",
                         digits(spread)));
}

void export_times(const Trace& trace, const measure::Samples& samples, const fs::path& file) {
  Names rows;
  for (std::size_t at = 0; at < samples.size(); ++at) {
    const runtime::Timestamps& query = trace.queries[at];
    const auto since = [&](Nanos moment) { return to_ms(moment - trace.origin); };
    rows.push_back(fmt::format(
        R"({{ "startEnqMs" : {}, "endEnqMs" : {}, "startH2dMs" : {}, "endH2dMs" : {}, "startComputeMs" : {}, "endComputeMs" : {}, )"
        R"("startD2hMs" : {}, "endD2hMs" : {}, "h2dMs" : {}, "computeMs" : {}, "d2hMs" : {}, "latencyMs" : {} }})",
        since(query.submitted), since(query.enqueued), since(query.start),
        since(query.compute_start - query.queued), since(query.compute_start),
        since(query.compute_end), since(query.compute_end), since(query.end), samples.copy_in[at],
        samples.compute[at], samples.copy_out[at], samples.latency[at]));
  }
  write_atomically(file, "[\n  " + join(rows, "\n, ") + "\n]\n");
}

}  // namespace

std::vector<double> percentiles_in(const Flags& flags) {
  std::vector<double> percentiles;
  for (const std::string& word :
       split(flags.has("percentile") ? flags.text("percentile") : "90,95,99", ",")) {
    const double value = percentiles.emplace_back(to_number(word).value_or(-1));
    if (value < 0 || value > 100)
      reject("--percentile: expected numbers from 0 to 100, got {}", quote(word));
  }
  return percentiles;
}

void report_timings(const Trace& trace, const Flags& flags, const RunPlan& plan, Log& log) {
  const measure::Samples samples = samples_of(trace);
  const double seconds = to_ms(samples.span) / 1000;
  log.info(
      fmt::format("Warmup completed {} queries over {:g} ms\nTiming trace has {} queries over {} s",
                  trace.warmups, plan.warmup_ms, samples.size(), digits(seconds)));
  print_averages(samples, static_cast<std::size_t>(flags.count("avgRuns", 10)), log);
  log.info(fmt::format("\n=== Performance summary ===\nThroughput: {} qps",
                       digits(static_cast<double>(samples.size()) / seconds)));
  for (const auto& [label, values] : {std::pair{"Latency", &samples.latency},
                                      {"Enqueue Time", &samples.enqueue},
                                      {"H2D Latency", &samples.copy_in},
                                      {"GPU Compute Time", &samples.compute},
                                      {"D2H Latency", &samples.copy_out}})
    log.info(fmt::format("{}: {}", label, statistics_of(*values, percentiles_in(flags))));
  log.info(fmt::format("Total Host Walltime: {} s\nTotal GPU Compute Time: {} s", digits(seconds),
                       digits(sum_of(samples.compute) / 1000)));
  warn_of_bounds(samples, plan, log);
  log.info("Explanations of the performance metrics are in trtdyno's docs/trtexec.md.\n");
  if (flags.has("exportTimes")) export_times(trace, samples, flags.text("exportTimes"));
}

void report_profile(const Trace& trace, const Flags& flags, Log& log) {
  std::vector<double> runs;
  std::size_t width = 5;
  for (const runtime::LayerSamples& layer : trace.layers) {
    runs.resize(std::max(runs.size(), layer.ms.size()));
    std::ranges::transform(layer.ms, runs, runs.begin(), std::plus());
    width = std::max(width, layer.name.size() + 1);
  }
  if (runs.empty()) fail("the backend reported no layer times");
  const auto row_of = [&](const std::string& name, Series ms) {
    return fmt::format("{:>{}}{:12.2f}{:17.4f}{:19.4f}{:9.1f}\n", name, width, sum_of(ms),
                       stats::mean(ms), stats::median(ms), 100 * sum_of(ms) / sum_of(runs));
  };
  std::string table = fmt::format(
      "\n=== Profile ({} iterations ) ===\n{:>{}}   Time (ms)   Avg. Time (ms)   Median Time (ms)  "
      " Time %\n",
      runs.size(), "Layer", width);
  Json rows = Json::array({{{"count", runs.size()}}});
  for (const auto& layer : trace.layers) {
    const std::string& name = layer.name;
    const std::vector<double>& ms = layer.ms;
    if (ms.empty()) continue;
    if (sum_of(ms) > 0) table += row_of(name, ms);
    rows.push_back({{"name", name},
                    {"timeMs", sum_of(ms)},
                    {"averageMs", stats::mean(ms)},
                    {"medianMs", stats::median(ms)},
                    {"percentage", 100 * sum_of(ms) / sum_of(runs)}});
  }
  if (flags.has("dumpProfile")) log.info(table + row_of("Total", runs));
  if (flags.has("exportProfile")) write_atomically(flags.text("exportProfile"), dump(rows));
}

void report_outputs(const Trace& trace, const std::vector<TensorInfo>& order, const Flags& flags,
                    Log& log) {
  if (!flags.has("dumpOutput") && !flags.has("exportOutput")) return;
  std::string text = "Output Tensors:";
  Json rows = Json::array();
  for (const TensorInfo& output : order) {
    const Tensor& tensor = trace.outputs.at(output.name);
    Json values = Json::array();
    text += fmt::format("\n{}: ({})\n", output.name, format_shape(tensor.shape()));
    for (std::size_t at = 0; at < tensor.size(); ++at) {
      values.push_back(tensor.get(at));
      text += fmt::format("{}{:g}", at == 0 ? "" : " ", tensor.get(at));
    }
    rows.push_back({{"name", output.name},
                    {"dimensions", format_shape(tensor.shape())},
                    {"values", std::move(values)}});
  }
  if (flags.has("dumpOutput")) log.info(text);
  if (flags.has("exportOutput")) write_atomically(flags.text("exportOutput"), dump(rows, -1));
}

}  // namespace trtdyno::cli::trtexec
