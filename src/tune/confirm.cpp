#include "tune/confirm.hpp"

#include "core/parallel.hpp"
#include "result/metrics.hpp"
#include "tune/scores.hpp"

namespace trtdyno::tuning {
namespace {

constexpr Seconds kLongestRace{6};
constexpr Seconds kLongestBench{3};

constexpr std::size_t kMostTimingsKept = 2000;

/// A tiny model runs a million times in those seconds. The statistics are of all its timings.
void thin_timings(Result& result) {
  const auto thin = [](std::vector<double>& all) {
    std::vector<double> kept(std::min(all.size(), kMostTimingsKept));
    for (std::size_t at = 0; at < kept.size(); ++at) kept[at] = all[at * all.size() / kept.size()];
    all = std::move(kept);
  };
  if (result.latency_ms) thin(result.latency_ms->samples);
  for (auto& [name, phase] : result.phases_ms) thin(phase.samples);
}

struct Finalist {
  const Attempt* attempt;
  std::optional<BuiltVariant> built;
  std::unique_ptr<Scores> scores;
  Loss loss;
  Result result;

  const std::string& name() const { return attempt->trial.name; }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a finalist without one is dropped.
  const Model& runnable() const { return built.value().runnable; }
  bool keeps_to_budget() const {
    return loss.within_budget && attempt->trial.loss.value_or(Loss{}).within_budget;
  }
  std::array<double, 3> figures() const {
    return {result.latency_ms.value_or(Distribution{}).median,
            result.energy.value_or(Energy{}).mj_per_inference.value_or(0),
            loss.value.value_or(INFINITY)};
  }
};

class Confirmation {
 public:
  Confirmation(const VariantMaker& maker, const TuningData& data, Workers& workers,
               const Reporter& reporter)
      : maker_(maker), data_(data), workers_(workers), reporter_(reporter) {}

  Confirmed run(const std::vector<Attempt>& attempts, Trials& trials) {
    gather(attempts, trials);
    workers_.with_runner([&](worker::Executor& runner) {
      evaluate(runner);
      races_.clear();
      comparisons_.clear();
      if (const auto wanted = data_.options().min_speedup) {
        decide_by_accuracy(runner, *wanted);
      } else {
        decide(runner);
      }
      for (const Finalist& one : all_) {
        if (is_plain(one) && &one != winner_) comparisons_.push_back(race(runner, one, *winner_));
      }
    });
    Report report{.comparisons = comparisons_};
    Tuning& tuning = report.tuning.emplace();
    for (const Finalist& one : all_) {
      report.results.push_back(one.result);
      tuning.held_out[one.name()] = one.loss;
      if (is_on_front(one)) tuning.front.push_back(one.name());
    }
    tuning.winner = winner_->name();
    tuning.best_plain = best_plain_->name();
    tuning.held_out_samples = winner_->scores->samples();
    tuning.fast_enough = fast_enough_;
    if (const auto& ends = winner_->loss.interval; ends && !fast_enough_.has_value())
      tuning.vouched =
          winner_ == all_.data() ||
          result::vouches(*ends, data_.budget(), winner_->result.task.value_or(TaskResult{}));
    return {report, winner_->attempt->variant,
            winner_->built.value()};  // NOLINT(bugprone-unchecked-optional-access)
  }

 private:
  bool is_plain(const Finalist& one) const {
    return holds(maker_.space().plain_names(), one.name());
  }

  void gather(const std::vector<Attempt>& attempts, Trials& trials) {
    reporter_.progress({"confirming", "the finalists"});
    for (const Attempt& attempt : attempts) all_.push_back({&attempt});
    in_parallel(all_.size(), workers_.lanes(),
                [&](std::size_t at) { all_[at].built = trials.built(attempts[at]); });
  }

  void evaluate(worker::Executor& runner) {
    reporter_.progress({"confirming", "running the held-out samples"});
    std::vector<tasks::Evaluation> evaluations;
    for (Finalist& one : all_) {
      const bool is_reference = &one == all_.data();
      one.scores =
          std::make_unique<Scores>(data_, is_reference ? nullptr : all_.front().scores.get());
      evaluations.push_back({workers_.runner_for(runner, one.runnable()), one.scores.get()});
      // The others are compared with FP32's outputs as they come.
      if (is_reference || &one == &all_.back())
        data_.run(data_.held_out(), std::exchange(evaluations, {}));
    }
    MeasureOptions measure{.max_time = kLongestBench};
    if (workers_.features().has_power_sensor) measure = {.energy = EnergyOptions{}};
    for (Finalist& one : all_) {
      reporter_.progress({"confirming", "measuring " + one.name()});
      one.loss = one.scores->loss();
      Result& result = one.result = workers_.bench(runner, one.runnable(), measure);
      result.id = result.name = one.name();
      thin_timings(result);
      auto layers = std::move(result.precision.layers);
      result.precision =
          one.built.value().converted.precision;  // NOLINT(bugprone-unchecked-optional-access)
      result.precision.layers = std::move(layers);
      result.preprocessing = data_.preprocessing();
      one.scores->add_to(result, &one == all_.data() ? reporter_ : Reporter());
    }
  }

  const Comparison& race(worker::Executor& runner, const Finalist& baseline,
                         const Finalist& candidate) {
    const auto [entry, is_new] = races_.try_emplace({baseline.name(), candidate.name()});
    if (!is_new) return entry->second;
    reporter_.progress({"confirming", candidate.name() + " against " + baseline.name()});
    Comparison& found = entry->second =
        workers_.race(runner, baseline.runnable(), candidate.runnable(), kLongestRace)
            .comparisons.at(0);
    found.baseline = baseline.name();
    found.candidate = candidate.name();
    return found;
  }

  /// The most accurate that is fast enough, or else the fastest.
  void decide_by_accuracy(worker::Executor& runner, double wanted) {
    const auto half = std::ranges::find(all_, "fp16", &Finalist::name);
    best_plain_ = half == all_.end() ? all_.data() : &*half;
    const auto rank = [&](const Finalist& one) {
      const double speedup =
          &one == best_plain_ ? 1 : race(runner, *best_plain_, one).speedup.value_or(0);
      const bool serves = speedup >= wanted && one.loss.value;
      return std::tuple(!serves, serves ? one.loss.value.value_or(0) : -speedup,
                        one.loss.rms_error.value_or(0));
    };
    winner_ = &*std::ranges::min_element(all_, {}, rank);
    fast_enough_ = !std::get<bool>(rank(*winner_));
  }

  void decide(worker::Executor& runner) {
    best_plain_ = all_.data();
    for (const Finalist& one : all_) {
      if (&one != all_.data() && is_plain(one) && one.keeps_to_budget() &&
          race(runner, *best_plain_, one).speedup > 1)
        best_plain_ = &one;
    }
    const auto wins = [&](const Finalist& one) {
      return !is_plain(one) && one.keeps_to_budget() &&
             race(runner, *best_plain_, one).verdict == Verdict::faster;
    };
    const auto tuned = std::ranges::find_if(all_, wins);
    winner_ = tuned == all_.end() ? best_plain_ : &*tuned;
  }

  bool is_on_front(const Finalist& one) const {
    const auto beats_it = [&](const Finalist& other) {
      return other.figures() != one.figures() &&
             std::ranges::equal(other.figures(), one.figures(), std::less_equal());
    };
    return std::ranges::none_of(all_, beats_it);
  }

  const VariantMaker& maker_;
  const TuningData& data_;
  Workers& workers_;
  const Reporter& reporter_;
  std::vector<Finalist> all_;
  std::map<std::pair<std::string, std::string>, Comparison> races_;
  std::vector<Comparison> comparisons_;
  const Finalist* best_plain_ = nullptr;
  const Finalist* winner_ = nullptr;
  std::optional<bool> fast_enough_;
};

}  // namespace

Confirmed confirm(const std::vector<Attempt>& finalists, Trials& trials, const VariantMaker& maker,
                  const TuningData& data, Workers& workers, const Reporter& reporter) {
  return Confirmation(maker, data, workers, reporter).run(finalists, trials);
}

}  // namespace trtdyno::tuning
