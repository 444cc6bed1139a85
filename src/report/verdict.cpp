#include "report/verdict.hpp"

#include <fmt/format.h>

#include "core/units.hpp"
#include "report/accuracy_text.hpp"
#include "report/explanation_text.hpp"
#include "report/result_text.hpp"
#include "report/task_text.hpp"
#include "report/trends.hpp"
#include "report/tuning_text.hpp"
#include "result/document.hpp"
#include "result/metrics.hpp"
#include "stats/quantile.hpp"

namespace trtdyno::report {
namespace {

constexpr std::size_t kMostToldOfEach = 3;

std::string sentence_for(const Comparison& one) {
  if (one.verdict == Verdict::equivalent)
    return fmt::format("{} is as fast as {}, within {:g}%.", one.candidate, one.baseline,
                       100 * one.margin);
  if (one.verdict == Verdict::undecided || !one.speedup_interval)
    return fmt::format("Whether {} is faster than {} is undecided.", one.candidate, one.baseline);
  return fmt::format("{} is {} than {}: {} times its speed (95% interval {}).", one.candidate,
                     result::to_string(one.verdict), one.baseline,
                     format_number(one.speedup.value_or(1)),
                     format_interval(*one.speedup_interval));
}

std::string sentence_for(const Result& result) {
  Names facts;
  if (const auto& latency = result.latency_ms) {
    facts.push_back(fmt::format("takes {} ms ({})", format_number(latency->median),
                                latency->median_interval
                                    ? "95% interval " + format_interval(*latency->median_interval)
                                    : "too few runs for an interval"));
  }
  if (result.energy && result.energy->mj_per_inference)
    facts.push_back(
        fmt::format("draws {} mJ an inference", format_number(*result.energy->mj_per_inference)));
  if (result.capacity && result.capacity->rate_per_s > 0)
    facts.push_back(
        fmt::format("holds {} requests a second", format_number(result.capacity->rate_per_s)));
  if (result.generation && result.generation->tokens_per_s)
    facts.push_back(
        fmt::format("makes {} tokens a second", format_number(*result.generation->tokens_per_s)));
  if (const auto& found = result.accuracy) {
    const Names top1 = rate_cells(found->top1_correct, found->count, found->top1_interval);
    facts.push_back(fmt::format("has a top-1 of {} ({})", top1[0], top1[1]));
  } else if (const auto& task = result.task) {
    const Names cells = task_cells(*task);
    facts.push_back(fmt::format("scores {} in {}{}", cells[0],
                                result::metric_named(task->metric).label,
                                cells[1].empty() ? "" : " (" + cells[1] + ")"));
  }
  if (const auto& check = result.check; check && check->verdict == "undecided") {
    facts.emplace_back("could not be judged against its reference");
  } else if (check) {
    facts.emplace_back(check->passed ? "matches its reference" : "does not match its reference");
  }
  return facts.empty() ? "" : fmt::format("{} {}.", result.id, join(facts));
}

Names sentences_for(const std::vector<Result>& results) {
  Names sentences;
  if (const Result* const best = result::best_within_limit(results))
    sentences.push_back(best->id + " has the most throughput within the latency limit.");
  if (results.size() <= kMostToldOfEach) {
    for (const Result& result : results) sentences.push_back(sentence_for(result));
    return sentences;
  }
  const auto latency = [](const Result& result) {
    return result.latency_ms ? result.latency_ms->median : INFINITY;
  };
  const auto rate = [](const Result& result) {
    return result.throughput.value_or(Throughput{}).samples_per_s;
  };
  const Result& quickest = *std::ranges::min_element(results, {}, latency);
  const Result& busiest = *std::ranges::max_element(results, {}, rate);
  if (!quickest.latency_ms) return {plural(results.size(), "result") + ", none with timings."};
  sentences.push_back(
      fmt::format("Of {} results, the least latency: {}", results.size(), sentence_for(quickest)));
  sentences.push_back(fmt::format("The most throughput: {}, with {} samples a second.", busiest.id,
                                  format_number(rate(busiest))));
  return sentences;
}

}  // namespace

Names verdict_of(const Collection& all) {
  const Report& report = all.report;
  Names sentences;
  if (!all.gate.empty()) {
    const auto failed = std::ranges::count(all.gate, false, &result::GateCheck::passed);
    sentences.push_back(
        failed == 0 ? "The gate passed."
                    : fmt::format("The gate failed, for {} of {}.", failed, all.gate.size()));
  }
  if (const auto& gate = report.accuracy_gate)
    sentences.emplace_back(gate->passed ? "The accuracy gate passed."
                                        : "The accuracy gate failed.");
  for (const Result& result : report.results) {
    if (result.status != Status::ok)
      sentences.push_back(result.id + (result.status == Status::failed ? " failed: " + result.error
                                                                       : " was interrupted."));
  }
  if (report.tuning) {
    std::ranges::copy(tuning_verdict(report, *report.tuning), std::back_inserter(sentences));
    return sentences;
  }
  for (const Comparison& one : report.comparisons) sentences.push_back(sentence_for(one));
  for (const Trend& trend : trends_in(report)) sentences.push_back(describe_trend(trend));
  std::ranges::copy(sentences_for(report.results), std::back_inserter(sentences));
  for (const Result& result : report.results) {
    if (!result.findings.empty())
      sentences.push_back(fmt::format("The first finding for {}: {}", result.id,
                                      describe_findings(result).front()));
  }
  if (!all.power_w.empty())
    sentences.push_back(
        fmt::format("The mean power is {} W.", format_number(stats::mean(all.power_w))));
  std::erase(sentences, "");
  return sentences.empty() ? Names{"Nothing was measured."} : sentences;
}

}  // namespace trtdyno::report
