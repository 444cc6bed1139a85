#include "operations/gate.hpp"

#include <fmt/format.h>

#include "backends/kinds.hpp"
#include "core/redact.hpp"
#include "core/utf8.hpp"
#include "report/result_text.hpp"
#include "stats/quantile.hpp"

namespace trtdyno::operations {
namespace {

using result::GateCheck;
using result::GateVerdict;

constexpr std::size_t kMeasurementsToDecide = 5;

/// Under a pipelined load, the latency is mostly waiting, and the throughput is what counts.
bool judged_by_throughput(const Result& result) {
  return result.capacity || (result.mode && result.mode->load == "pipelined");
}

/// Milliseconds for an inference.
double cost_of(const Result& result, bool by_throughput) {
  if (by_throughput && result.capacity)
    return 1000 / std::max(result.capacity->estimate_per_s, 1e-9);
  if (by_throughput && result.throughput) return 1000 / result.throughput->inferences_per_s;
  return result.latency_ms ? result.latency_ms->median : 0;
}

bool intervals_overlap(const Result& old, const Result& slower) {
  if (!old.latency_ms || !slower.latency_ms) return false;
  const auto& before = old.latency_ms->median_interval;
  const auto& after = slower.latency_ms->median_interval;
  return before && after && after->lo <= before->hi;
}

std::string describe_inputs(const Result& result) {
  Names parts;
  for (const TensorInfo& input : result.inputs) parts.push_back(format_shape(input.shape));
  return join(parts);
}

GateCheck check_one(const Result& old, const Result& current, double margin,
                    const Remeasure& remeasure) {
  GateCheck check{.id = current.id, .verdict = GateVerdict::failed};
  if (current.status != Status::ok) return check;
  const bool by_throughput = judged_by_throughput(old) && judged_by_throughput(current);
  const double before = cost_of(old, by_throughput);
  const double after = cost_of(current, by_throughput);
  check = {current.id, GateVerdict::ok, by_throughput ? "throughput" : "latency", before,
           after,      std::nullopt,    circumstances_that_differ(old, current)};
  if (!check.flags.empty()) check.verdict = GateVerdict::incomparable;
  if (!check.flags.empty() || after <= before * (1 + margin)) return check;

  const Result again = remeasure(current.id);
  if (again.status != Status::ok) {
    check.verdict = GateVerdict::failed;
    return check;
  }
  check.confirmation_ms = cost_of(again, by_throughput);
  if (check.confirmation_ms <= before * (1 + margin)) return check;
  const bool noisy =
      !by_throughput && intervals_overlap(old, current) && intervals_overlap(old, again);
  check.verdict = GateVerdict::regressed;
  if (!noisy) return check;
  std::vector<double> costs{after, *check.confirmation_ms};
  while (costs.size() < kMeasurementsToDecide) {
    const Result more = remeasure(current.id);
    costs.push_back(more.status == Status::ok ? cost_of(more, false) : INFINITY);
  }
  check.confirmation_ms = stats::median(costs);
  check.verdict =
      check.confirmation_ms <= before * (1 + margin) ? GateVerdict::ok : GateVerdict::undecided;
  return check;
}

const Result* find_id(const std::vector<Result>& results, const std::string& id) {
  // A baseline has its ids as JSON can hold them.
  const auto found = std::ranges::find(
      results, redacted_text(escape_non_utf8(id)),
      [](const Result& result) { return redacted_text(escape_non_utf8(result.id)); });
  return found == results.end() ? nullptr : &*found;
}

}  // namespace

Names circumstances_that_differ(const Result& old, const Result& current) {
  Names flags;
  const auto note = [&](std::string_view what, const auto& describe) {
    const std::string before = describe(old);
    const std::string after = describe(current);
    if (before != after)
      flags.push_back(fmt::format("{}: {}, now {}", what, quote(before), quote(after)));
  };
  note("other hardware", [](const Result& result) { return result.backend.device; });
  note("another power mode",
       [](const Result& result) { return result.conditions.value_or(Conditions{}).power_mode; });
  note("another load mode", report::describe_mode);
  note("another backend", [](const Result& result) { return result.backend.name; });
  note("another number of threads", [](const Result& result) {
    return backends::runs_on_cpu(result.backend.name)
               ? std::to_string(result.backend.threads.value_or(0))
               : "";
  });
  note("other input shapes", describe_inputs);
  return flags;
}

std::vector<GateCheck> run_gate(const std::vector<Result>& baseline,
                                const std::vector<Result>& results, double margin,
                                const Remeasure& remeasure, const Reporter& reporter) {
  std::vector<GateCheck> checks;
  for (const Result& current : results) {
    const Result* const old = find_id(baseline, current.id);
    if (old == nullptr || old->status != Status::ok || !old->latency_ms) {
      checks.push_back({current.id, GateVerdict::no_baseline});
      continue;
    }
    const GateCheck& check = checks.emplace_back(check_one(*old, current, margin, remeasure));
    for (const std::string& flag : check.flags)
      reporter.warn("baseline-differs",
                    "the baseline of {id:?} is from {difference}, so they cannot be compared; save "
                    "a new baseline",
                    fmt::arg("id", check.id), fmt::arg("difference", flag));
    if (check.verdict == GateVerdict::undecided) {
      reporter.warn("gate-undecided",
                    "{id:?} is slower on the whole, but within the noise of the baseline; measure "
                    "both for longer, or widen --margin",
                    fmt::arg("id", check.id));
    }
  }
  for (const Result& old : baseline) {
    if (find_id(results, old.id) == nullptr) checks.push_back({old.id, GateVerdict::missing});
  }
  return checks;
}

}  // namespace trtdyno::operations
