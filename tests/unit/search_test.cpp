// Whole searches, on a simulated backend with noise, drift and a known optimum.
#include <fmt/format.h>

#include "measure/interleave.hpp"
#include "support/fixtures.hpp"
#include "support/noise.hpp"
#include "support/simulated_session.hpp"
#include "tune/estimates.hpp"
#include "tune/journal.hpp"
#include "tune/scheduler.hpp"

namespace trtdyno::test {
namespace {

using namespace std::chrono_literals;
using namespace tuning;

constexpr std::size_t kRegions = 12;
constexpr std::size_t kAlike = 3;

/// In some groups 8 bits are slower. The profile and the sensitivities are only roughly right,
/// every change of type costs time, and two builds of one variant differ.
class Machine {
 public:
  explicit Machine(std::uint64_t seed) : noise_(seed, 0), timing_noise_(seed + 1000, 0.9) {
    space = {.wide_styles = {Style::fp16}, .narrow_types = {"int8"}};
    for (std::size_t group = 0; group < kRegions / kAlike; ++group) {
      const double ms = 0.04 + 0.08 * noise_.uniform();
      const double narrow_ms = ms * (0.45 + 0.8 * noise_.uniform());
      for (std::size_t member = 0; member < kAlike; ++member) {
        const double harm = 1e-4 * std::exp(noise_.next());
        regions_.push_back(
            {{2.5 * ms, ms, narrow_ms, narrow_ms + 0.3 * ms, narrow_ms + 0.3 * ms}, harm});
        space.regions.push_back(
            {group, {{"int8", {Style::narrow}}}, harm * std::exp(0.5 * noise_.next())});
      }
    }
    budget = harm_of(space.plain("int8")) * (0.15 + 0.7 * noise_.uniform());
  }

  double ms_of(const Variant& variant) const {
    double sum = 0;
    for (std::size_t at = 0; at < kRegions; ++at) {
      sum += regions_[at].ms.at(static_cast<std::size_t>(variant.styles[at]));
      if (at > 0 && needs_boundary(variant.styles[at], variant.styles[at - 1])) sum += 0.006;
    }
    return sum;
  }

  double harm_of(const Variant& variant) const {
    double sum = 0;
    for (std::size_t at = 0; at < kRegions; ++at) {
      if (variant.styles[at] != Style::fp32)
        sum += is_narrow(variant.styles[at]) ? regions_[at].harm : 1e-8;
    }
    return sum;
  }

  bool gains_from_int8() const {
    return ms_of(space.plain("int8")) < 0.99 * ms_of(space.plain("fp16"));
  }

  /// Of the variants that `counts`, the least `figure`.
  double least(const auto& figure, const auto& counts) const {
    double best = INFINITY;
    Variant variant = space.plain("int8");
    for (unsigned bits = 0; bits < 1U << kRegions; ++bits) {
      for (std::size_t at = 0; at < kRegions; ++at)
        variant.styles[at] = ((bits >> at) & 1U) != 0 ? Style::narrow : Style::fp16;
      if (counts(variant)) best = std::min(best, std::invoke(figure, this, variant));
    }
    return best;
  }

  double optimum_ms() const {
    return least(&Machine::ms_of,
                 [&](const Variant& variant) { return harm_of(variant) <= budget; });
  }

  Attempt run(const Variant& variant, const std::string& name,
              const std::function<Attempt()>& champion) {
    Attempt attempt{variant, {name}};
    built_[name] = ms_of(variant) * std::exp(0.003 * noise_.next());
    if (champion) race(attempt.trial, champion().trial.name);
    const bool plain = holds(space.plain_names(), name);
    attempt.trial.loss = {.value = harm_of(variant),
                          .rms_error = std::sqrt(harm_of(variant)),
                          .within_budget = harm_of(variant) <= budget};
    for (std::size_t at = 0; plain && at < kRegions; ++at)
      attempt.shares.push_back(regions_[at].ms.at(static_cast<std::size_t>(variant.styles[at])) *
                               std::exp(0.25 * noise_.next()) / ms_of(variant));
    return attempt;
  }

  Space space;
  double budget = 0;

 private:
  struct Truth {
    std::array<double, kStyles> ms;
    double harm;
  };

  void race(Trial& trial, const std::string& baseline) {
    const auto drifting = [&](double ms) {
      return [&, ms] {
        return ms * std::exp(0.05 * std::sin(to_ms(clock_) / 400) + 0.01 * timing_noise_.next());
      };
    };
    SimulatedSession first(clock_, drifting(built_.at(baseline)));
    SimulatedSession second(clock_, drifting(built_.at(trial.name)));
    const Comparison found =
        measure::interleave({{measure::serial(first).get()}, {measure::serial(second).get()}},
                            {.max_time = 1s}, Reporter(), built_.size(), [&] { return clock_; })
            .comparisons.front();
    trial = {trial.name, "", baseline, found.speedup, found.speedup_interval};
  }

  Noise noise_;
  Noise timing_noise_;
  Nanos clock_{};
  std::vector<Truth> regions_;
  std::map<std::string, double> built_;
};

void search_on(Machine& machine, Search& search, std::size_t trials) {
  run_trials(machine.space, search, std::bind_front(&Machine::run, &machine),
             {.max_trials = trials}, Reporter(), [] {});
}

TEST(Searching, ComesWithinTwoPercentOfTheOptimum) {
  int near = 0;
  std::size_t trials = 0;
  for (std::uint64_t seed = 0, runs = 0; runs < 100; ++seed) {
    Machine machine(seed);
    if (!machine.gains_from_int8()) continue;
    ++runs;
    Search search(machine.space, machine.budget, seed);
    search_on(machine, search, 40);
    const Variant& found = search.champion().variant;
    EXPECT_LE(machine.harm_of(found), machine.budget);
    near += machine.ms_of(found) <= 1.02 * machine.optimum_ms() ? 1 : 0;
    trials += search.attempts().size();
  }
  fmt::print("{} of 100 within 2%, in {} trials on average\n", near, trials / 100);
  EXPECT_GE(near, 95);
}

TEST(Searching, SpendsFewTrialsOnPlacementsThatFuseLess) {
  int near = 0;
  for (std::uint64_t seed = 0, runs = 0; runs < 100; ++seed) {
    Machine machine(seed);
    if (!machine.gains_from_int8()) continue;
    ++runs;
    for (RegionTraits& region : machine.space.regions)
      region.narrow_styles["int8"] = {Style::narrow, Style::layers_only, Style::all_but_last};
    Search search(machine.space, machine.budget, seed);
    search_on(machine, search, 8);
    near += machine.ms_of(search.champion().variant) <= 1.03 * machine.optimum_ms() ? 1 : 0;
  }
  fmt::print("{} of 100 within 3% in five mixed trials\n", near);
  EXPECT_GE(near, 80);
}

TEST(Searching, LeavesATypeWhosePlainVariantIsNoFaster) {
  for (std::uint64_t seed = 0, runs = 0; runs < 5; ++seed) {
    Machine machine(seed);
    if (machine.ms_of(machine.space.plain("int8")) <
        1.02 * machine.ms_of(machine.space.plain("fp16")))
      continue;
    ++runs;
    Search search(machine.space, machine.budget, seed);
    search_on(machine, search, 40);
    EXPECT_EQ(search.attempts().size(), 3);
    EXPECT_THAT(search.slow_types(), ElementsAre("int8"));
  }
}

TEST(Searching, KeepsAPartialTypeWhoseProfileShowsRegionsThatGain) {
  const RegionTraits first{0, {{"int8", {Style::narrow}}}};
  const Space space{.regions = {first, {1, first.narrow_styles}},
                    .wide_styles = {Style::fp16},
                    .narrow_types = {"int8"},
                    .partial_types = {"int8"}};
  const Loss none{.value = 0, .rms_error = 0.01, .within_budget = true};
  const auto after_plain_ones = [&](const std::vector<double>& int8_shares) {
    Search search(space, 1, 0);
    search.record({space.plain("fp32"), {.name = "fp32", .loss = none}});
    search.record(
        {space.plain("fp16"), {"fp16", "", "fp32", 2, {{1.9, 2.1}}, 1, none}, {0.4, 0.6}});
    search.record(
        {space.plain("int8"), {"int8", "", "fp16", 0.99, {{0.98, 1}}, 1, none}, int8_shares});
    return search;
  };
  const Search gains = after_plain_ones({0.57, 0.43});
  EXPECT_THAT(gains.slow_types(), testing::IsEmpty());
  EXPECT_THAT(present(gains.propose({})).styles, ElementsAre(Style::fp16, Style::narrow));
  EXPECT_THAT(after_plain_ones({0.45, 0.55}).slow_types(), ElementsAre("int8"));
  EXPECT_THAT(after_plain_ones({}).slow_types(), ElementsAre("int8"));
}

TEST(Searching, SoonKeepsABudgetOnAnErrorThatFallsSlowly) {
  int kept = 0;
  for (std::uint64_t seed = 0, runs = 0; runs < 40; ++seed) {
    Machine machine(seed);
    if (machine.ms_of(machine.space.plain("int8")) >
        0.85 * machine.ms_of(machine.space.plain("fp16")))
      continue;
    ++runs;
    // The worst sample's error falls far more slowly than the mean square.
    const auto run = [&](const auto&... arguments) {
      Attempt attempt = machine.run(arguments...);
      if (auto& loss = attempt.trial.loss)
        loss->value = std::pow(present(loss->value) / machine.budget, 0.15);
      return attempt;
    };
    Search search(machine.space, 1, seed);
    run_trials(machine.space, search, run, {.max_trials = 7}, Reporter(), [] {});
    kept += search.champion().variant.narrow.empty() ? 0 : 1;
  }
  fmt::print("{} of 40 keep it in four mixed trials\n", kept);
  EXPECT_GE(kept, 34);
}

TEST(Searching, HasAFallbackForAPlainVariantThatBarelyKeepsTheBudget) {
  for (std::uint64_t seed = 0, runs = 0; runs < 20; ++seed) {
    Machine machine(seed);
    const double half_ms = machine.ms_of(machine.space.plain("fp16"));
    if (machine.ms_of(machine.space.plain("int8")) > 0.75 * half_ms) continue;
    ++runs;
    machine.budget = 1.1 * machine.harm_of(machine.space.plain("int8"));
    Search search(machine.space, machine.budget, seed);
    search_on(machine, search, 4);
    ASSERT_THAT(search.finalists(), testing::SizeIs(1)) << seed;
    const Variant fallback = search.finalists().back().variant;
    EXPECT_LT(machine.harm_of(fallback), 0.7 * machine.budget);
    EXPECT_LT(machine.ms_of(fallback), 0.95 * half_ms);
  }
}

TEST(Searching, ImprovesOnAFallbackThatIsTooCarefulAndKeepsBoth) {
  const Space space{.regions = std::vector(20, RegionTraits{0, {{"int8", {Style::narrow}}}}),
                    .wide_styles = {Style::fp16},
                    .narrow_types = {"int8"}};
  Search search(space, 1, 0);
  const auto record = [&](const Variant& variant, const std::string& name, const std::string& rival,
                          double speedup) {
    const double share = static_cast<double>(std::ranges::count_if(variant.styles, is_narrow)) / 20;
    const Loss loss{
        .value = 0.9 * share, .rms_error = std::sqrt(0.01 * share), .within_budget = true};
    search.record(
        {variant, {name, "", rival, speedup, {{0.99 * speedup, 1.01 * speedup}}, 1, loss}});
  };
  search.record({space.plain("fp32"), {.name = "fp32", .loss = Loss{0, {}, {}, 0, true}}});
  record(space.plain("fp16"), "fp16", "fp32", 2);
  record(space.plain("int8"), "int8", "fp16", 2);
  Variant careful = space.plain("int8");
  std::fill(careful.styles.begin() + 2, careful.styles.end(), Style::fp16);
  record(careful, "mix-1", "int8", 0.5 / 0.95);

  const Variant quicker = present(search.propose({}));
  EXPECT_THAT(std::ranges::count_if(quicker.styles, is_narrow), testing::AnyOf(7, 8));
  record(quicker, "mix-2", "int8", 0.5 / 0.81);
  EXPECT_THAT(search.finalists(), ElementsAre(testing::Field(&Attempt::variant, quicker),
                                              testing::Field(&Attempt::variant, careful)));
}

TEST(Searching, TriesMixedVariantsWhenThePlainOneIsFarOverTheBudget) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Machine machine(seed);
    machine.budget /= 1000;
    Search search(machine.space, machine.budget, seed);
    search_on(machine, search, 40);
    EXPECT_TRUE(!machine.gains_from_int8() || search.attempts().size() >= 5) << seed;
  }
}

TEST(Searching, FindsNearlyTheLeastHarmAtASpeedup) {
  int near = 0;
  for (std::uint64_t seed = 0, runs = 0; runs < 40; ++seed) {
    Machine machine(seed);
    const double most_ms = machine.ms_of(machine.space.plain("fp16")) / 1.1;
    if (machine.ms_of(machine.space.plain("int8")) > 0.97 * most_ms) continue;
    ++runs;
    machine.budget = INFINITY;
    Search search(machine.space, machine.budget, seed, 1.1);
    search_on(machine, search, 16);
    const Variant& found = search.champion().variant;
    EXPECT_LE(machine.ms_of(found), 1.02 * most_ms);
    const double least = machine.least(&Machine::harm_of, [&](const Variant& variant) {
      return machine.ms_of(variant) <= most_ms;
    });
    near += machine.harm_of(found) <= 1.3 * least ? 1 : 0;
  }
  fmt::print("{} of 40 within 1.3 times the least harm\n", near);
  EXPECT_GE(near, 34);
}

TEST(Searching, ResumesPastAVariantThatWasNeverBuilt) {
  Machine machine(1);
  Search first(machine.space, machine.budget, 1);
  search_on(machine, first, 3);
  std::vector<Attempt> attempts = first.attempts();
  attempts.push_back({machine.space.plain("int8"),
                      {.name = "mix-1", .loss = Loss{.value = 1, .rms_error = 0.03}}});
  attempts.back().variant.styles[0] = Style::fp16;
  Search second(machine.space, machine.budget, 1);
  for (const Attempt& attempt : decode_journal(encode({.attempts = attempts}), "it").attempts)
    second.record(attempt);
  EXPECT_EQ(second.champion().trial.name, first.champion().trial.name);
  EXPECT_NE(second.propose({}), attempts.back().variant);
}

TEST(Searching, ResumesFromItsJournalAndRepeatsNothing) {
  Machine machine(1);
  Search first(machine.space, machine.budget, 1);
  search_on(machine, first, 4);
  Search second(machine.space, machine.budget, 1);
  for (const Attempt& attempt :
       decode_journal(encode({.attempts = first.attempts()}), "it").attempts)
    second.record(attempt);
  EXPECT_EQ(second.propose({}), first.propose({}));
  search_on(machine, second, 40);
  for (const Attempt& attempt : second.attempts())
    EXPECT_EQ(std::ranges::count(second.attempts(), attempt.variant, &Attempt::variant), 1);
}

TEST(Searching, SeveralLanesTryDifferentVariants) {
  Machine machine(2);
  Search search(machine.space, machine.budget, 2);
  std::mutex device;
  const auto run = [&](const auto&... arguments) {
    const std::scoped_lock lock(device);
    return machine.run(arguments...);
  };
  run_trials(machine.space, search, run, {.max_trials = 20, .lanes = 4}, Reporter(), [] {});
  EXPECT_LE(search.attempts().size(), 20);
  for (const Attempt& attempt : search.attempts())
    EXPECT_EQ(std::ranges::count(search.attempts(), attempt.variant, &Attempt::variant), 1);
}

TEST(Searching, ColdBuildsDoNotUseUpTheTimeForMixedVariants) {
  const auto trials_in_ten_minutes = [](bool caches_timings) {
    Machine machine(2);
    Search search(machine.space, machine.budget, 2);
    const auto run = [&](const Variant& variant, const std::string& name, const auto& champion) {
      Attempt attempt = machine.run(variant, name, champion);
      attempt.trial.wall_s = holds(machine.space.plain_names(), name) ? 100 : 20;
      return attempt;
    };
    run_trials(
        machine.space, search, run,
        {.deadline = now() + 600s, .confirmation_trials = 6, .caches_timings = caches_timings},
        Reporter(), [] {});
    return search.attempts().size();
  };
  EXPECT_EQ(trials_in_ten_minutes(false), 3);
  EXPECT_GT(trials_in_ten_minutes(true), 4);
}

TEST(LinearModel, LearnsWhatIsObservedAndKeepsItsDoubtElsewhere) {
  stats::LinearModel model;
  model.observe({1, {{"a", 2}}}, 5, 2);
  auto weights = model.solve();
  EXPECT_DOUBLE_EQ(stats::value_of({0, {{"a", 1}, {"b", 1}}}, weights, nullptr), 1);
}

}  // namespace
}  // namespace trtdyno::test
