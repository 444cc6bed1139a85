#include "operations/gate.hpp"

#include "support/fixtures.hpp"

namespace trtdyno::test {
namespace {

using enum result::GateVerdict;

Result timed(double ms, double reach = 0.001) {
  return {
      .id = "net",
      .mode = Mode{},
      .latency_ms = Distribution{.median = ms, .median_interval = Interval{ms - reach, ms + reach}},
      .throughput = Throughput{1000 / ms}};
}

result::GateCheck gate(const Result& old, const Result& current,
                       const std::optional<Result>& again = {}) {
  return operations::run_gate(
             {old}, {current}, 0.05, [&](const std::string&) { return present(again); }, Reporter())
      .at(0);
}

TEST(Gate, WithinTheMarginNothingIsBuiltAgain) {
  EXPECT_EQ(gate(timed(1), timed(1.049)).verdict, ok);
  EXPECT_EQ(gate(timed(1), timed(0.5)).verdict, ok);
}

TEST(Gate, ARegressionNeedsAFreshBuildToAgree) {
  EXPECT_EQ(gate(timed(1), timed(1.06), timed(1.07)).verdict, regressed);
  EXPECT_EQ(gate(timed(1), timed(1.2), timed(1.01)).verdict, ok);
  EXPECT_EQ(gate(timed(1), timed(1.2), Result{.status = Status::failed}).verdict, failed);
  EXPECT_EQ(gate(timed(1, 0.1), timed(1.06), timed(1.07)).verdict, undecided);
}

TEST(Gate, WhatIsUndecidedIsMeasuredAgainAndThenFails) {
  int measured = 0;
  const auto again = [&](const std::string&) { return ++measured, timed(1.07, 0.1); };
  const auto checks = operations::run_gate({timed(1)}, {timed(1.07, 0.1)}, 0.05, again, Reporter());
  EXPECT_GT(measured, 1);
  EXPECT_EQ(checks.at(0).verdict, undecided);
  EXPECT_FALSE(checks.at(0).passed());
}

TEST(Gate, APipelineIsJudgedByItsThroughput) {
  Result old = timed(1);
  old.mode = {.load = "pipelined"};
  Result current = old;
  current.throughput = {900};
  EXPECT_EQ(gate(old, current, current).verdict, regressed);
}

TEST(Gate, ABaselineFromOtherCircumstancesIsFlagged) {
  Result old = timed(1);
  old.backend.device = "Orin";
  old.conditions = {.power_mode = "MAXN"};
  old.mode = {.copies = true};
  EXPECT_THAT(gate(old, timed(1)).flags,
              ElementsAre(HasSubstr("other hardware"), HasSubstr("another power mode"),
                          HasSubstr("another load mode")));
}

}  // namespace
}  // namespace trtdyno::test
