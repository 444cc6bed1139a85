#include "tune/confirm.hpp"

#include "core/parallel.hpp"

namespace trtdyno::tuning {
namespace {

constexpr Seconds kLongestRace{6};
constexpr Seconds kLongestBench{3};

struct Finalist {
  const Attempt* attempt;
  std::optional<Specimen> specimen;
  std::exception_ptr failure;
  Sheet outputs;
  Loss loss;
  Result result;

  const std::string& name() const { return attempt->trial.name; }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a finalist without one is dropped.
  const Model& runnable() const { return specimen.value().runnable; }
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
  Confirmation(const Workshop& workshop, const Exam& exam, Lab& lab, const Reporter& reporter)
      : workshop_(workshop), exam_(exam), lab_(lab), reporter_(reporter) {}

  Confirmed run(const std::vector<Attempt>& attempts) {
    build(attempts);
    lab_.with_runner([&](worker::Executor& runner) {
      examine(runner);
      decide(runner);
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
    tuning.held_out_samples = winner_->outputs.samples.size();
    if (const auto& ends = winner_->loss.interval)
      tuning.vouched = winner_ == all_.data() || ends->hi <= exam_.budget();
    return {report, winner_->attempt->variant,
            winner_->specimen.value()};  // NOLINT(bugprone-unchecked-optional-access)
  }

 private:
  bool is_plain(const Finalist& one) const {
    return holds(workshop_.space().plain_names(), one.name());
  }

  void build(const std::vector<Attempt>& attempts) {
    reporter_.progress({"confirming", "building the finalists afresh"});
    for (const Attempt& attempt : attempts) all_.push_back({&attempt});
    in_parallel(all_.size(), lab_.lanes(), [&](std::size_t at) {
      try {
        all_[at].specimen = lab_.build(workshop_.make(all_[at].attempt->variant));
      } catch (...) {
        all_[at].failure = std::current_exception();
      }
    });
    for (const Finalist& one : all_) {
      if (one.failure) std::rethrow_exception(one.failure);
    }
  }

  void examine(worker::Executor& runner) {
    reporter_.progress({"confirming", "running the held-out samples"});
    for (Finalist& one : all_) one.outputs = {};
    exam_.for_each_held_out([&](const Sheet& inputs) {
      for (Finalist& one : all_) {
        Sheet more = lab_.answer(runner, one.runnable(), inputs);
        std::ranges::copy(more.samples, std::back_inserter(one.outputs.samples));
        std::ranges::move(more.batches, std::back_inserter(one.outputs.batches));
      }
    });
    MeasureOptions measure{.max_time = kLongestBench};
    if (lab_.findings().has_power_sensor) measure = {.energy = EnergyOptions{}};
    for (Finalist& one : all_) {
      reporter_.progress({"confirming", "measuring " + one.name()});
      one.loss = exam_.judge(one.outputs, all_.front().outputs);
      Result& result = one.result = lab_.bench(runner, one.runnable(), measure);
      result.id = result.name = one.name();
      auto layers = std::move(result.precision.layers);
      result.precision =
          one.specimen.value().draft.precision;  // NOLINT(bugprone-unchecked-optional-access)
      result.precision.layers = std::move(layers);
      result.preprocessing = exam_.preprocessing();
      result.accuracy =
          exam_.accuracy_of(one.outputs, &one == all_.data() ? reporter_ : Reporter());
    }
  }

  const Comparison& race(worker::Executor& runner, const Finalist& baseline,
                         const Finalist& candidate) {
    const auto [entry, is_new] = races_.try_emplace({baseline.name(), candidate.name()});
    if (!is_new) return entry->second;
    reporter_.progress({"confirming", candidate.name() + " against " + baseline.name()});
    Comparison& found = entry->second =
        lab_.race(runner, baseline.runnable(), candidate.runnable(), kLongestRace)
            .comparisons.at(0);
    found.baseline = baseline.name();
    found.candidate = candidate.name();
    return found;
  }

  void decide(worker::Executor& runner) {
    races_.clear();
    comparisons_.clear();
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
    for (const Finalist& one : all_) {
      if (is_plain(one) && &one != winner_) comparisons_.push_back(race(runner, one, *winner_));
    }
  }

  bool is_on_front(const Finalist& one) const {
    const auto beats_it = [&](const Finalist& other) {
      return other.figures() != one.figures() &&
             std::ranges::equal(other.figures(), one.figures(), std::less_equal());
    };
    return std::ranges::none_of(all_, beats_it);
  }

  const Workshop& workshop_;
  const Exam& exam_;
  Lab& lab_;
  const Reporter& reporter_;
  std::vector<Finalist> all_;
  std::map<std::pair<std::string, std::string>, Comparison> races_;
  std::vector<Comparison> comparisons_;
  const Finalist* best_plain_ = nullptr;
  const Finalist* winner_ = nullptr;
};

}  // namespace

Confirmed confirm(const std::vector<Attempt>& finalists, const Workshop& workshop, const Exam& exam,
                  Lab& lab, const Reporter& reporter) {
  return Confirmation(workshop, exam, lab, reporter).run(finalists);
}

}  // namespace trtdyno::tuning
