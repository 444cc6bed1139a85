#include "report/serving_text.hpp"

#include "core/units.hpp"
#include "report/result_text.hpp"

namespace trtdyno::report {
namespace {

std::string with_interval(double value, std::string_view unit,
                          const std::optional<Interval>& interval) {
  return fmt::format("{}{}{}", format_number(value), unit,
                     interval ? ", 95% interval " + format_interval(*interval) : "");
}

std::string describe_capacity(const Capacity& capacity) {
  Names limits;
  for (const LimitRate& one : capacity.limits) {
    const std::string alone = capacity.limits.size() > 1
                                  ? fmt::format(" ({}/s alone)", format_number(one.rate_per_s))
                                  : "";
    limits.push_back(fmt::format("p{:g} within {:g} ms{}", one.percentile, one.limit_ms, alone));
  }
  if (!(capacity.rate_per_s > 0)) return "no rate is sure to hold " + join(limits, " and ");
  return fmt::format("{} requests/s hold {}; the highest is {}", format_number(capacity.rate_per_s),
                     join(limits, " and "),
                     with_interval(capacity.estimate_per_s, "", capacity.interval));
}

void add_generation(Table& table, const Generation& found) {
  table.add({"first token", with_interval(found.first_token_ms.median, " ms",
                                          found.first_token_ms.median_interval)});
  if (!found.token_ms || !found.step_ms) return;
  table.add({"each token", fmt::format("{}; the engine's own step is {} ms",
                                       with_interval(found.token_ms->median, " ms",
                                                     found.token_ms->median_interval),
                                       format_number(found.step_ms->median))});
  table.add(
      {"tokens/s", with_interval(found.tokens_per_s.value_or(0), "", found.tokens_per_s_interval)});
}

void add_server(Table& table, const Serving& serving) {
  if (!serving.path.empty())
    table.add({"written to", fmt::format("{}, as {}", serving.path, serving.platform)});
  const std::string instances = plural(static_cast<std::size_t>(serving.instances), "instance");
  table.add(
      {"batching", serving.max_batch_size > 1
                       ? fmt::format("up to {}, waiting at most {} µs, on {}",
                                     serving.max_batch_size, serving.queue_delay_us, instances)
                       : "none, on " + instances});
  if (!serving.capacity) return;
  table.add({"capacity", describe_capacity(*serving.capacity)});
  table.add({"",
             "for single samples that arrive at random, without the server's and the network's own "
             "time"});
}

}  // namespace

void add_serving(Table& table, const Result& result) {
  if (result.generation) add_generation(table, *result.generation);
  if (result.capacity) table.add({"capacity", describe_capacity(*result.capacity)});
  if (const auto& cost = result.cost)
    table.add(
        {"cost", fmt::format("{}, at {:g} an hour",
                             with_interval(cost->per_million_inferences,
                                           " for a million inferences", cost->inferences_interval),
                             cost->price_per_hour)});
  if (result.serving) add_server(table, *result.serving);
}

}  // namespace trtdyno::report
