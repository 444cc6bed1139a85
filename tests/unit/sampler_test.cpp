#include "measure/sampler.hpp"

#include "measure/latency.hpp"
#include "stats/quantile.hpp"
#include "support/fixtures.hpp"
#include "support/noise.hpp"
#include "support/simulated_session.hpp"

namespace trtdyno::test {
namespace {

using namespace std::chrono_literals;

class Sampling : public testing::Test {
 protected:
  /// Warms up and measures.
  Result run(const MeasureOptions& options, const std::function<double()>& next_ms,
             std::size_t depth = 1) {
    SimulatedSession session(clock, next_ms, depth);
    const auto schedule = measure::serial(session);
    Observer observer = heard.observer();
    observer.cancelled = [&] { return clock >= cancel_at; };
    const Reporter reporter(observer);
    measure::Sampler sampler(*schedule, options, reporter, [&] { return clock; });
    Result result{.batch = 4, .warmup_count = sampler.warm_up().size()};
    measure::summarise(sampler.measure(), options, false, reporter, result);
    measure::warn_if_unconverged(result, options, reporter);
    most_in_flight = session.most_in_flight;
    return result;
  }

  Nanos clock{};
  Nanos cancel_at = Nanos::max();
  Noise noise{1, 0};
  Transcript heard;
  std::size_t most_in_flight = 0;
};

TEST_F(Sampling, AQuietModelIsDoneInAFifthOfASecond) {
  const Result result = run({}, [&] { return 0.4 + 0.001 * noise.next(); }, 2);
  EXPECT_TRUE(present(result.latency_ms).converged);
  EXPECT_LT(clock, 210ms);
  EXPECT_EQ(most_in_flight, 2U);
  EXPECT_THAT(heard.warnings, IsEmpty());
}

TEST_F(Sampling, TheWarmUpLastsUntilTheClocksHaveRisen) {
  const Result result = run({}, [&] { return 1 + 2 * std::max(0.0, 1 - to_ms(clock) / 800); });
  EXPECT_DOUBLE_EQ(present(result.latency_ms).max, 1);
}

TEST_F(Sampling, ANoisyRunStopsAtTheCapAndSaysSo) {
  const Result result = run({.max_time = 2s}, [&] { return 10 * std::exp(0.3 * noise.next()); });
  EXPECT_FALSE(present(result.latency_ms).converged);
  EXPECT_THAT(to_ms(clock), DoubleNear(2000, 25));
  EXPECT_THAT(heard.warnings, ElementsAre(AllOf(HasSubstr("noisy run"), HasSubstr("--max-time"))));
}

TEST_F(Sampling, ADriftingRunIsCalledUnstable) {
  const Result result =
      run({.max_time = 2s}, [&] { return 1 + to_ms(clock) / 2000 + 0.01 * noise.next(); });
  EXPECT_FALSE(present(result.latency_ms).converged);
  EXPECT_THAT(heard.warnings, Contains(HasSubstr("unstable run")));
}

TEST_F(Sampling, AModelSlowerThanTheCapStillGetsOneRun) {
  const Result result = run({.max_time = 1s}, [] { return 5000.0; });
  EXPECT_EQ(present(result.latency_ms).count, 1U);
  EXPECT_THAT(heard.warnings, ElementsAre(HasSubstr("too few for an interval")));
}

TEST_F(Sampling, FixedCountsAreExact) {
  for (const std::size_t depth : {1U, 2U}) {
    const Result result = run({.warmup = {7}, .length = {33}}, [] { return 2.0; }, depth);
    EXPECT_EQ(result.warmup_count, 7U);
    EXPECT_EQ(present(result.latency_ms).count, 33U);
    EXPECT_DOUBLE_EQ(present(result.throughput).inferences_per_s, 500);
    EXPECT_DOUBLE_EQ(present(result.throughput).samples_per_s, 2000);
  }
}

TEST_F(Sampling, ACountAndATimeAreBothMinimums) {
  EXPECT_EQ(
      present(run({.warmup = {0}, .length = {10, 100ms}}, [] { return 2.0; }).latency_ms).count,
      50U);
  EXPECT_EQ(
      present(run({.warmup = {0}, .length = {80, 100ms}}, [] { return 2.0; }).latency_ms).count,
      80U);
  EXPECT_EQ(run({.warmup = {.time = 20ms}, .length = {1}}, [] { return 2.0; }).warmup_count, 10U);
}

TEST_F(Sampling, CancellingKeepsWhatWasMeasured) {
  cancel_at = 100ms;
  EXPECT_EQ(present(run({.warmup = {0}, .length = {1000}}, [] { return 2.0; }).latency_ms).count,
            50U);
}

TEST(MeasureOptionsCheck, RefusesNonsense) {
  EXPECT_THAT(error_of([] { measure::check_options({.length = {0}}); }), HasSubstr("--iterations"));
  EXPECT_THAT(error_of([] { measure::check_options({.length = {.time = -1s}}); }),
              HasSubstr("--duration"));
  EXPECT_THAT(error_of([] { measure::check_options({.target_error = NAN}); }),
              HasSubstr("--target-error"));
  EXPECT_THAT(error_of([] { measure::check_options({.length = {5}, .max_time = 1s}); }),
              HasSubstr("keep one"));
}

}  // namespace
}  // namespace trtdyno::test
