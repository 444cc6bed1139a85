// Whole comparisons, on a simulated device that drifts and whose noise is correlated.
#include <fmt/format.h>

#include "measure/interleave.hpp"
#include "stats/paired.hpp"
#include "support/fixtures.hpp"
#include "support/noise.hpp"
#include "support/simulated_session.hpp"

namespace trtdyno::test {
namespace {

using namespace std::chrono_literals;

/// `costs` are the true latencies in milliseconds, the baseline's first.
std::vector<Comparison> simulate(const std::vector<double>& costs, double margin,
                                 std::uint64_t seed) {
  Nanos clock{};
  Noise noise(seed, 0.9);
  std::deque<SimulatedSession> sessions;
  std::vector<std::unique_ptr<measure::Schedule>> schedules;
  std::vector<measure::Contender> contenders;
  for (const double cost : costs) {
    const auto next_ms = [&, cost] {
      const double drift = 0.1 * to_ms(clock) / 1000 + 0.03 * std::sin(to_ms(clock) / 40);
      return cost * std::exp(drift + 0.01 * noise.next());
    };
    contenders.push_back(
        {schedules.emplace_back(measure::serial(sessions.emplace_back(clock, next_ms))).get()});
  }
  return measure::interleave(contenders, {margin, 1s}, Reporter(), seed + 1000,
                             [&] { return clock; })
      .comparisons;
}

std::map<Verdict, int> tally(const std::vector<double>& costs, double margin, int runs) {
  std::map<Verdict, int> counts;
  for (int seed = 0; seed < runs; ++seed) {
    for (const Comparison& comparison : simulate(costs, margin, static_cast<std::uint64_t>(seed)))
      ++counts[comparison.verdict];
  }
  fmt::print("margin {}: {} faster, {} slower, {} equivalent, {} undecided\n", margin,
             counts[Verdict::faster], counts[Verdict::slower], counts[Verdict::equivalent],
             counts[Verdict::undecided]);
  return counts;
}

TEST(Comparing, IdenticalEnginesAreSeldomCalledDifferentEvenWithNoMargin) {
  auto counts = tally({1, 1}, 0, 500);
  EXPECT_LE(counts[Verdict::faster] + counts[Verdict::slower], 25);
}

TEST(Comparing, SeveralCandidatesShareTheChanceOfAWrongVerdict) {
  auto counts = tally({1, 1, 1, 1}, 0, 200);
  EXPECT_LE(counts[Verdict::faster] + counts[Verdict::slower], 10);
}

TEST(Comparing, IdenticalEnginesAreCalledEquivalent) {
  EXPECT_GE(tally({1, 1}, 0.01, 200)[Verdict::equivalent], 180);
}

TEST(Comparing, ATwoPercentGapIsFoundEitherWay) {
  EXPECT_GE(tally({1.02, 1}, 0.01, 200)[Verdict::faster], 180);
  EXPECT_GE(tally({1, 1.02}, 0.01, 200)[Verdict::slower], 180);
}

TEST(Comparing, TheIntervalCoversTheTrueSpeedUp) {
  int covered = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const Interval interval = present(simulate({1.5, 1}, 0.01, seed).at(0).speedup_interval);
    covered += interval.lo <= 1.5 && 1.5 <= interval.hi ? 1 : 0;
  }
  EXPECT_GE(covered, 285);
}

TEST(PairedSequence, SaysNothingUntilEightPairsAgree) {
  stats::PairedSequence gains(0.05);
  for (int pair = 1; pair <= 8; ++pair) {
    EXPECT_FALSE(gains.interval());
    gains.add(pair);
  }
  EXPECT_EQ(present(gains.interval()).lo, 1);
  EXPECT_EQ(present(gains.interval()).hi, 8);
}

}  // namespace
}  // namespace trtdyno::test
