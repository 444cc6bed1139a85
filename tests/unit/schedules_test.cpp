#include "measure/latency.hpp"
#include "measure/repeats.hpp"
#include "measure/sampler.hpp"
#include "stats/median_interval.hpp"
#include "stats/percentile_bound.hpp"
#include "support/fixtures.hpp"
#include "support/noise.hpp"
#include "support/simulated_session.hpp"

namespace trtdyno::test {
namespace {

using namespace std::chrono_literals;

class Schedules : public testing::Test {
 protected:
  measure::Samples run(measure::Schedule& schedule, std::size_t count) {
    return measure::Sampler(schedule, {}, reporter, [&] { return clock; })
        .run_fixed({count}, "measuring");
  }

  std::unique_ptr<measure::Schedule> paced(const measure::Sessions& sessions, measure::Pace pace) {
    return measure::paced(
        sessions, pace, reporter,
        {[&] { return clock; }, [&](Nanos moment) { clock = std::max(clock, moment); }});
  }

  static double per_second(const measure::Samples& samples) {
    return 1000 * static_cast<double>(samples.size()) / to_ms(samples.span);
  }

  Nanos clock = 1s;
  SimulatedSession quick{clock, [] { return 1.0; }, 2};
  SimulatedSession other{clock, [] { return 1.0; }, 2};
  SimulatedSession slow{clock, [] { return 3.0; }, 2};
  Reporter reporter;
};

TEST_F(Schedules, APipelineCountsOnlyWhileItIsFull) {
  const measure::Samples samples = run(*measure::pipelined({&quick, &other}), 10);
  EXPECT_THAT(samples.latency, AllOf(testing::SizeIs(10), Each(1.0)));
  EXPECT_DOUBLE_EQ(per_second(samples), 2000);
  EXPECT_EQ(quick.most_in_flight, 2U);
}

TEST_F(Schedules, ARoundLastsAsLongAsItsSlowestMember) {
  const measure::Samples samples = run(*measure::lockstep({&quick, &slow}), 10);
  EXPECT_THAT(samples.latency, Each(3.0));
  EXPECT_THAT(samples.members.at(0).latency, AllOf(testing::SizeIs(10), Each(1.0)));
  EXPECT_DOUBLE_EQ(per_second(samples.members.at(0)), 1000.0 / 3);
}

TEST_F(Schedules, AtAFixedRateWithinCapacityNobodyWaits) {
  const measure::Samples samples = run(*paced({&quick}, {100}), 500);
  EXPECT_THAT(samples.latency, Each(DoubleNear(1, 0.003)));
  EXPECT_THAT(per_second(samples), DoubleNear(100, 0.5));
  EXPECT_THAT(reporter.warnings(), IsEmpty());
}

TEST_F(Schedules, PoissonArrivalsWaitAsQueueingTheorySays) {
  SimulatedSession session(clock, [] { return 0.05; });
  const measure::Samples samples = run(*paced({&session}, {14000, true}), 100000);
  // Pollaczek and Khinchine, for a fixed service time at a load of 0.7.
  EXPECT_THAT(stats::mean(samples.latency), DoubleNear(0.05 * (1 + 0.7 / (2 * 0.3)), 0.004));
  EXPECT_THAT(samples.compute, Each(0.05));
}

TEST_F(Schedules, AnOverloadedQueueGrowsAcrossBlocksAndIsWarnedOf) {
  const auto schedule = paced({&slow}, {500});
  run(*schedule, 100);
  clock += 1h;
  EXPECT_THAT(run(*schedule, 1).latency, ElementsAre(DoubleNear(103, 0.5)));
  EXPECT_THAT(reporter.warnings(), ElementsAre(HasSubstr("faster than the 333 a second")));
}

TEST_F(Schedules, ASecondStreamServesWhatTheFirstCannot) {
  EXPECT_THAT(run(*paced({&quick, &other}, {1500}), 100).latency, Each(DoubleNear(1, 0.005)));
}

TEST(PercentileBound, NeedsMlperfsCounts) {
  EXPECT_EQ(stats::fewest_for_quantile(0.9), 64U);
  EXPECT_EQ(stats::fewest_for_quantile(0.99), 662U);
  const Reporter reporter;
  EXPECT_FALSE(measure::check_limit(std::vector(661, 1.0), {99, 1s}, reporter).met);
  EXPECT_THAT(reporter.warnings(), ElementsAre(HasSubstr("needs 662 runs")));
  EXPECT_TRUE(measure::check_limit(std::vector(662, 1.0), {99, 1s}, reporter).met);
}

TEST(PercentileBound, HoldsOnCorrelatedTimings) {
  constexpr double kTrueP95 = 1.6449;
  int held = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Noise noise(seed, 0.9);
    std::vector<double> values(2000);
    std::ranges::generate(values, [&] { return noise.next(); });
    held += present(stats::quantile_upper_bound(values, 0.95)) >= kTrueP95 ? 1 : 0;
  }
  EXPECT_GE(held, 400 * 92 / 100);
}

TEST(Repeats, TheIntervalCoversWhatVariesBetweenLoads) {
  int covered = 0;
  int covered_by_one = 0;
  const auto covers = [](const Result& result) {
    const Interval interval = present(present(result.latency_ms).median_interval);
    return interval.lo <= 1 && 1 <= interval.hi ? 1 : 0;
  };
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Noise noise(seed, 0);
    std::vector<Result> loads(4);
    for (Result& load : loads) {
      std::vector<double> ms(100, 1 + 0.01 * noise.next());
      for (double& value : ms) value += 0.002 * noise.next();
      load.latency_ms = stats::describe(ms, 0.005);
    }
    covered_by_one += covers(loads.front());
    covered += covers(measure::combine_repeats(loads, 0.005, Reporter()));
  }
  EXPECT_LT(covered_by_one, 60);
  EXPECT_GE(covered, 300 * 92 / 100);
}

}  // namespace
}  // namespace trtdyno::test
