// The whole procedure, warm-up and stopping rule included, on timings whose median is known.

#include <fmt/format.h>

#include "measure/sampler.hpp"
#include "stats/median_interval.hpp"
#include "support/fixtures.hpp"
#include "support/noise.hpp"
#include "support/simulated_session.hpp"

namespace trtdyno::test {
namespace {

constexpr int kRuns = 1000;

/// Log-normal timings, so the median is `median_ms` whatever the spread.
struct Scenario {
  const char* name;
  double median_ms;
  double spread;
  double correlation = 0;
  /// Timings above the median are stretched by this much, which skews them further.
  double tail = 1;
  /// The timer's step; a timing is the difference of two readings.
  double tick_ms = 0;
  /// The first inferences are this much slower, fading over 20 of them.
  double cold_start = 0;
  std::optional<std::size_t> iterations;
};

bool covers_truth(const Scenario& scenario, std::uint64_t seed) {
  Noise noise(seed, scenario.correlation);
  double coldness = scenario.cold_start;
  const auto next_ms = [&] {
    const double deviation = noise.next();
    const double ms = scenario.median_ms *
                      std::exp(scenario.spread * deviation * (deviation > 0 ? scenario.tail : 1)) *
                      (1 + coldness);
    coldness *= 0.75;
    return scenario.tick_ms > 0
               ? scenario.tick_ms * std::floor(ms / scenario.tick_ms + noise.uniform())
               : ms;
  };
  Nanos clock{};
  SimulatedSession session(clock, next_ms);
  const auto schedule = measure::serial(session);
  measure::Sampler sampler(*schedule, {.length = {scenario.iterations}}, Reporter(),
                           [&] { return clock; });
  sampler.warm_up();
  const Interval interval = present(stats::estimate_median(sampler.measure().latency).interval);
  return interval.lo <= scenario.median_ms && scenario.median_ms <= interval.hi;
}

// The steps and their size are those of ResNet-50 on an H100.
TEST(Settling, AGpuThatSpeedsUpInStepsIsMeasuredAfterTheLast) {
  using namespace std::chrono_literals;
  for (int offset_ms = 0; offset_ms < 100; ++offset_ms) {
    Noise noise(static_cast<std::uint64_t>(offset_ms), 0.3);
    Nanos clock{};
    SimulatedSession session(clock, [&] {
      constexpr std::array kExcess{0.03, 0.018, 0.006, 0.0};
      const auto step = static_cast<std::size_t>((clock + offset_ms * 1ms) / 100ms);
      return 0.44 * (1 + kExcess.at(std::min<std::size_t>(step, 3)) + 0.001 * noise.next());
    });
    const auto schedule = measure::serial(session);
    measure::Sampler sampler(*schedule, {}, Reporter(), [&] { return clock; });
    sampler.warm_up();
    const measure::Samples samples = sampler.measure();
    EXPECT_NEAR(stats::estimate_median(samples.latency).median, 0.44, 0.0002) << offset_ms;
    EXPECT_NEAR(to_ms(samples.span) / static_cast<double>(samples.size()), 0.44, 0.0005)
        << offset_ms;
    EXPECT_LT(to_ms(clock), 460 - offset_ms);
  }
}

TEST(Settling, ASlightDriftDoesNotStretchTheIntervalToTheOutliers) {
  std::vector<double> timings;
  for (int index = 0; index < 1000; ++index)
    timings.push_back(index % 100 == 50 ? 2 : 1 + index * 1e-6);
  const stats::MedianEstimate estimate = stats::estimate_median(timings);
  EXPECT_TRUE(estimate.drifting);
  EXPECT_LT(estimate.relative_error(), 0.001);
}

class Coverage : public testing::TestWithParam<Scenario> {};

TEST_P(Coverage, IsAtLeast92Percent) {
  int covered = 0;
  for (int seed = 0; seed < kRuns; ++seed)
    covered += covers_truth(GetParam(), static_cast<std::uint64_t>(seed)) ? 1 : 0;
  fmt::print("{}: {} of {} intervals cover the median\n", GetParam().name, covered, kRuns);
  EXPECT_GE(covered, kRuns * 92 / 100);
}

// The slow models stop at the first looks, where a lucky narrow interval is likeliest.
INSTANTIATE_TEST_SUITE_P(
    Timings, Coverage,
    testing::Values(Scenario{"independent", 5, 0.03}, Scenario{"correlated", 5, 0.02, 0.9},
                    Scenario{"correlated_and_quiet", 5, 0.003, 0.9},
                    Scenario{"correlated_near_the_target", 5, 0.007, 0.9},
                    Scenario{"correlated_and_fast", 0.4, 0.01, 0.9},
                    Scenario{"correlated_until_the_cap", 20, 0.1, 0.9},
                    Scenario{"very_correlated", 0.4, 0.01, 0.98},
                    Scenario{.name = "skewed", .median_ms = 5, .spread = 0.02, .tail = 10},
                    Scenario{.name = "skewed_and_correlated",
                             .median_ms = 5,
                             .spread = 0.005,
                             .correlation = 0.9,
                             .tail = 10},
                    Scenario{
                        .name = "tied", .median_ms = 0.4004, .spread = 0.002, .tick_ms = 0.001},
                    Scenario{.name = "tied_coarsely",
                             .median_ms = 0.504,
                             .spread = 0.004,
                             .correlation = 0.5,
                             .tick_ms = 0.01},
                    Scenario{.name = "tied_skewed_and_correlated",
                             .median_ms = 0.4003,
                             .spread = 0.004,
                             .correlation = 0.9,
                             .tail = 5,
                             .tick_ms = 0.001},
                    Scenario{.name = "cold_start",
                             .median_ms = 5,
                             .spread = 0.01,
                             .correlation = 0.5,
                             .cold_start = 2},
                    Scenario{.name = "ten_runs", .median_ms = 5, .spread = 0.02, .iterations = 10},
                    Scenario{.name = "hundred_correlated_runs",
                             .median_ms = 5,
                             .spread = 0.02,
                             .correlation = 0.9,
                             .iterations = 100}),
    [](const auto& instance) { return instance.param.name; });

}  // namespace
}  // namespace trtdyno::test
