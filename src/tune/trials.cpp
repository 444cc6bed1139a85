#include "tune/trials.hpp"

#include "core/fail.hpp"
#include "tune/reference_check.hpp"
#include "tune/region_costs.hpp"

namespace trtdyno::tuning {
namespace {

constexpr Seconds kLongestTrialRace{2};
constexpr double kShareForScreening = 0.3;
/// An engine rounds a little otherwise than the CPU.
constexpr double kScreeningMargin = 1.5;

}  // namespace

Model Trials::runnable_of(const Variant& variant, const std::string& name, bool keep) {
  std::unique_lock lock(mutex_);
  if (kept_.contains(name)) return kept_.at(name);
  lock.unlock();
  Model runnable = workers_.build(maker_.make(variant)).runnable;
  lock.lock();
  if (keep) kept_.insert_or_assign(name, runnable);
  return runnable;
}

BuiltVariant Trials::built(const Attempt& attempt) {
  ConvertedVariant converted = maker_.make(attempt.variant);
  if (const std::scoped_lock lock(mutex_); kept_.contains(attempt.trial.name))
    return {std::move(converted), kept_.at(attempt.trial.name)};
  return workers_.build(std::move(converted));
}

void Trials::forget(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  kept_.erase(name);
}

std::unique_ptr<Scores> Trials::score(worker::Executor& runner, const Model& model,
                                      const Scores* against) const {
  auto scores = std::make_unique<Scores>(data_, against);
  data_.run(data_.search(), {{workers_.runner_for(runner, model), scores.get()}});
  return scores;
}

const Scores& Trials::reference() {
  const std::scoped_lock lock(reference_mutex_);
  if (reference_) return *reference_;
  const Model exact = runnable_of(maker_.space().plain("fp32"), "fp32", true);
  workers_.with_runner([&](worker::Executor& runner) {
    if (workers_.features().capabilities.gpu)
      require_sound_reference(
          maker_.model(), data_.search(),
          [&] { return maker_.run_on_cpu(maker_.space().plain("fp32")); },
          workers_.runner_for(runner, exact));
    reference_ = score(runner, exact, nullptr);
  });
  if (reference_->is_near_chance()) {
    Result own;
    std::exchange(reference_, nullptr)->add_to(own, Reporter());
    reject(
        "the model itself gets only {}, which is near chance, so no budget would mean anything; "
        "check --preprocess and the labels with `trtdyno eval`",
        own.accuracy
            ? fmt::format("{} of {} right", own.accuracy->top1_correct, own.accuracy->count)
            : fmt::format("an AP of {:.1f}%", 100 * own.task.value_or(TaskResult{}).value));
  }
  return *reference_;
}

void Trials::measure(Attempt& attempt, const Model& runnable,
                     const std::function<Attempt()>& champion) {
  Trial& trial = attempt.trial;
  const bool plain = holds(maker_.space().plain_names(), trial.name);
  std::optional<Model> rival;
  double rivals_gain = 1;
  if (champion) {
    const Attempt best = champion();
    trial.baseline = best.trial.name;
    rivals_gain = best.trial.speedup.value_or(1);
    rival = runnable_of(best.variant, best.trial.name, true);
  }
  const Scores& exact = reference();
  std::unique_ptr<Scores> scores;
  workers_.with_runner([&](worker::Executor& runner) {
    const auto note_latency = [&](const Result& result) {
      trial.latency_ms = result.latency_ms.value_or(Distribution{}).median;
    };
    if (plain) {
      const bool can = workers_.features().capabilities.profiles_layers;
      const Result profiled =
          workers_.bench(runner, runnable, {.max_time = Seconds(1), .profile_layers = can});
      attempt.shares = time_shares(maker_.blocks(), profiled.layers);
      note_latency(profiled);
    }
    if (!rival) return;
    const Report race = workers_.race(runner, *rival, runnable, kLongestTrialRace);
    trial.speedup = race.comparisons.at(0).speedup.value_or(1);
    trial.speedup_interval = race.comparisons.at(0).speedup_interval;
    note_latency(race.results.back());
    // A slower one may be a fallback, and beside a build its score takes little time.
    if (plain || *trial.speedup * rivals_gain > 1 || data_.options().min_speedup ||
        workers_.features().capabilities.builds_plans)
      scores = score(runner, runnable, &exact);
  });
  if (scores || !rival) trial.loss = scores ? scores->loss() : exact.loss();
}

/// The loss on the CPU, if that is quicker to find than a trial, and is beyond doubt over the
/// budget.
std::optional<Loss> Trials::screen(const Variant& variant) {
  const std::optional<Seconds> each = maker_.cpu_time();
  std::unique_lock lock(mutex_);
  if (!each || !trial_time_ || variant.narrow.empty() || data_.options().min_speedup ||
      *each * data_.search().samples > kShareForScreening * *trial_time_)
    return std::nullopt;
  lock.unlock();
  Scores scores(data_, &reference());
  data_.run(data_.search(), {{maker_.run_on_cpu(variant), &scores}});
  const Loss loss = scores.loss();
  return loss.value > kScreeningMargin * data_.budget() ? std::optional(loss) : std::nullopt;
}

Attempt Trials::run(const Variant& variant, const std::string& name,
                    const std::function<Attempt()>& champion) {
  const Nanos start = now();
  reference();
  Attempt attempt{variant, {name}};
  try {
    if (!holds(maker_.space().plain_names(), name)) attempt.trial.loss = screen(variant);
    if (!attempt.trial.loss) {
      const Model runnable = runnable_of(variant, name, false);
      measure(attempt, runnable, champion);
      const std::scoped_lock lock(mutex_);
      kept_.insert_or_assign(name, runnable);
      if (!variant.narrow.empty())
        trial_time_ = std::min<Seconds>(trial_time_.value_or(Seconds::max()), now() - start);
    }
  } catch (const worker::Lost&) {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    if (!champion) throw;
    runtime::data_of(maker_.model()).require_weights_unchanged();
    attempt = {variant, {name, error.what()}};
  }
  attempt.trial.wall_s = ms_since(start) / 1000;
  return attempt;
}

}  // namespace trtdyno::tuning
