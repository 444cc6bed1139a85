#include <numeric>

#include "stats/stopping.hpp"
#include "support/fixtures.hpp"
#include "support/noise.hpp"

namespace trtdyno::test {
namespace {

std::vector<double> series(std::size_t count, double correlation, double spread, double slope = 0) {
  Noise noise(1, correlation);
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = 1 + spread * noise.next() + slope * static_cast<double>(i);
  return values;
}

TEST(Describe, AgreesWithNumPy) {
  const Distribution times = stats::describe({4, 1, 10, 2, 3}, 0.005);
  EXPECT_EQ(times.count, 5U);
  EXPECT_THAT((std::vector{times.min, times.mean, times.median, times.max}),
              ElementsAre(1, 4, 3, 10));
  EXPECT_DOUBLE_EQ(times.p90, 7.6);
  EXPECT_DOUBLE_EQ(times.p95, 8.8);
  EXPECT_DOUBLE_EQ(times.p99, 9.76);
  EXPECT_DOUBLE_EQ(present(times.stddev), std::sqrt(12.5));
  EXPECT_THAT(times.samples, ElementsAre(4, 1, 10, 2, 3));
}

TEST(Describe, ClaimsNothingFromTooFewValues) {
  EXPECT_FALSE(stats::describe({1}, 0.005).stddev);
  const Distribution five = stats::describe({1, 1, 1, 1, 1}, 0.005);
  EXPECT_FALSE(five.median_interval);
  EXPECT_FALSE(five.converged);
}

TEST(MedianInterval, IsWithinTwiceTheTextbooksForIndependentValues) {
  const double textbook = 1.96 * 1.253 * 0.01 / std::sqrt(10000.0);
  const double error = stats::estimate_median(series(10000, 0, 0.01)).relative_error();
  EXPECT_GT(error, 0.9 * textbook);
  EXPECT_LT(error, 2 * textbook);
}

TEST(MedianInterval, WidensWithCorrelation) {
  EXPECT_GT(stats::estimate_median(series(10000, 0.9, 0.01)).relative_error(),
            2.5 * stats::estimate_median(series(10000, 0, 0.01)).relative_error());
}

TEST(MedianInterval, SpansADrift) {
  const stats::MedianEstimate estimate = stats::estimate_median(series(1000, 0, 0.001, 1e-4));
  EXPECT_TRUE(estimate.drifting);
  EXPECT_LT(present(estimate.interval).lo, 1.01);
  EXPECT_GT(present(estimate.interval).hi, 1.09);
}

TEST(MedianInterval, IsNeverFinerThanTheTimer) {
  std::vector<double> values(500, 0.010);
  for (std::size_t i = 0; i < values.size(); i += 7) values[i] = 0.011;
  const stats::MedianEstimate estimate = stats::estimate_median(values);
  EXPECT_DOUBLE_EQ(present(estimate.interval).lo, 0.0095);
  EXPECT_DOUBLE_EQ(present(estimate.interval).hi, 0.0105);
  EXPECT_TRUE(stats::limited_by_timer(estimate, 0.005));
  EXPECT_TRUE(stats::may_stop(estimate, 0.005));
}

TEST(Steadiness, TellsATrendFromNoise) {
  EXPECT_TRUE(stats::is_steady(series(90, 0, 0.05), 0.005));
  EXPECT_FALSE(stats::is_steady(series(90, 0, 0.001, -0.002), 0.005));
  EXPECT_FALSE(stats::is_steady(series(5, 0, 0), 0.005));
}

}  // namespace
}  // namespace trtdyno::test
