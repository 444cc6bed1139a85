#include "report/tuning_text.hpp"

#include <fmt/format.h>

#include "core/units.hpp"
#include "report/result_text.hpp"
#include "result/metrics.hpp"

namespace trtdyno::report {
namespace {

constexpr std::size_t kTrialNameWidth = 40;

std::string value_of(const Tuning& tuning, const Loss& loss) {
  return loss.value ? fmt::format("{:.3g}", shown_loss(tuning, *loss.value) + 0.0) : "not finite";
}

std::string ends_of(const Loss& loss) {
  return loss.interval ? fmt::format("{:.2f} to {:.2f}", loss.interval->lo, loss.interval->hi) : "";
}

Names failed_trials(const Tuning& tuning) {
  Names failed;
  for (const Trial& trial : tuning.trials) {
    if (!trial.error.empty()) failed.push_back(trial.name);
  }
  return failed;
}

std::string speedup_sentence(const Report& report, const Tuning& tuning) {
  double speedup = 1;
  for (const Comparison& one : report.comparisons) {
    if (one.baseline == tuning.best_plain && one.candidate == tuning.winner)
      speedup = one.speedup.value_or(1);
  }
  return fmt::format(
      "{} is the {} {:g} times as fast as {}. It is {} times as fast.", tuning.winner,
      tuning.fast_enough == true ? "most accurate variant that is" : "fastest variant, and none is",
      tuning.min_speedup.value_or(1), tuning.best_plain, format_number(speedup));
}

std::string speed_sentence(const Report& report, const Tuning& tuning) {
  if (tuning.min_speedup) return speedup_sentence(report, tuning);
  if (tuning.winner == tuning.best_plain)
    return fmt::format("Nothing {}beat plain {} within the budget, so that is the result.",
                       failed_trials(tuning).empty() ? "" : "that was measured ", tuning.winner);
  const auto found = std::ranges::find_if(report.comparisons, [&](const Comparison& one) {
    return one.baseline == tuning.best_plain && one.candidate == tuning.winner;
  });
  if (found == report.comparisons.end() || !found->speedup_interval)
    return tuning.winner + " wins.";
  return fmt::format(
      "{} wins: {} times as {} as {}, the best plain variant within the budget (95% "
      "interval {}).",
      tuning.winner, format_number(found->speedup.value_or(1)),
      tuning.objective == "energy" ? "energy-efficient" : "fast", tuning.best_plain,
      format_interval(found->speedup_interval.value_or(Interval{})));
}

std::string remark_on(const Trial& trial) {
  if (!trial.error.empty()) return "failed: " + split(trial.error, "\n").front();
  if (!trial.loss) return "dropped as no better";
  if (!trial.latency_ms) return "over the budget on the CPU, so not built";
  return trial.loss->within_budget ? "" : "over the budget";
}

}  // namespace

std::string loss_label(const Tuning& tuning) {
  if (const auto metric = result::metric_of_budget(tuning.metric))
    return fmt::format("{} {} lost", metric->label, metric->unit);
  return tuning.metric == "relative_error" ? "largest error, %" : "score lost";
}

double shown_loss(const Tuning& tuning, double loss) {
  return tuning.metric == "relative_error" ? 100 * loss : loss;
}

Names tuning_verdict(const Report& report, const Tuning& tuning) {
  const Loss loss =
      tuning.held_out.contains(tuning.winner) ? tuning.held_out.at(tuning.winner) : Loss{};
  Names sentences{
      speed_sentence(report, tuning),
      fmt::format("On {}, {}: {}{}{}.", plural(tuning.held_out_samples, "held-out sample"),
                  loss_label(tuning), value_of(tuning, loss),
                  loss.interval ? " (95% interval " + ends_of(loss) + ")" : "",
                  tuning.min_speedup ? ""
                                     : fmt::format(", against a budget of {:g}",
                                                   shown_loss(tuning, tuning.budget)))};
  if (const Names failed = failed_trials(tuning); !failed.empty())
    sentences.insert(sentences.begin() + 1,
                     fmt::format("Not measured, because the trial failed: {}. Resuming tries a "
                                 "failed trial once more.",
                                 join(failed)));
  if (tuning.vouched == false)
    sentences.emplace_back("The data are too few to vouch for that budget.");
  sentences.push_back(fmt::format("It took {}, {} and {:.0f} s.",
                                  plural(tuning.trials.size(), "trial"),
                                  plural(tuning.builds, "build"), tuning.wall_s));
  return sentences;
}

Table losses_table(const Tuning& tuning) {
  Table table("lrrr");
  table.add({"held out", loss_label(tuning), "95% interval", "same class as FP32", "", ""});
  for (const auto& [id, loss] : tuning.held_out) {
    table.add({id, value_of(tuning, loss), ends_of(loss),
               loss.top1_agreement ? fmt::format("{:.1f}%", 100 * *loss.top1_agreement) : "",
               loss.within_budget ? "" : "over the budget",
               holds(tuning.front, id) ? "on the front" : ""});
  }
  table.drop_empty_columns();
  return table;
}

Table regions_table(const Tuning& tuning) {
  Table table("lrll");
  table.add({"regions like", "count", "precision", "why (estimated)"});
  for (const Region& region : tuning.regions) {
    const auto is_alike = [&](const Region& other) {
      return std::tie(other.group, other.precision, other.reason) ==
             std::tie(region.group, region.precision, region.reason);
    };
    if (&*std::ranges::find_if(tuning.regions, is_alike) != &region) continue;
    table.add({shorten(region.nodes.empty() ? "" : region.nodes.front(), kTrialNameWidth),
               std::to_string(std::ranges::count_if(tuning.regions, is_alike)), region.precision,
               region.reason});
  }
  return table;
}

Table trials_table(const Tuning& tuning) {
  Table table("lrlrr");
  table.add({"trial", "median ms", "against", "speed-up", loss_label(tuning), ""});
  for (const Trial& trial : tuning.trials) {
    table.add({trial.name, trial.latency_ms ? format_number(*trial.latency_ms) : "", trial.baseline,
               trial.speedup ? format_number(*trial.speedup) : "",
               trial.loss ? value_of(tuning, *trial.loss) : "", remark_on(trial)});
  }
  return table;
}

}  // namespace trtdyno::report
