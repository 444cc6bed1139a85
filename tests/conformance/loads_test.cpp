// Load modes, sensors and several engines at once. No test here depends on a speed.
#include "conformance/suite.hpp"

namespace trtdyno::test {
namespace {

using namespace std::chrono_literals;

TEST_F(Running, APipelineRunsOnSeveralStreams) {
  const Result result = bench_briefly(make_model(conv_net()), {.copies = on_gpu(), .streams = 3});
  EXPECT_EQ(present(result.mode).load, "pipelined");
  EXPECT_EQ(present(result.mode).streams, 3);
  EXPECT_EQ(present(result.latency_ms).count, 20U);
  for (const auto& [phase, times] : result.phases_ms) EXPECT_GT(times.min, 0) << phase;
}

TEST_F(Running, ALoadedEngineIsTimedAtItsOwnShapes) {
  options.inputs.batch = 5;
  const Result result = bench(load(tiny_net()), {}, {.length = {.iterations = 20}});
  EXPECT_EQ(result.inputs.at(0).shape, (Shape{5, 4}));
}

TEST_F(Running, APacedLoadKeepsToItsRateAndCountsTheWait) {
  const Result result = bench_briefly(make_model(conv_net()), {.rate_per_s = 100});
  EXPECT_EQ(present(result.mode).load, "paced");
  EXPECT_GE(present(result.latency_ms).mean, result.phases_ms.at("compute").mean);
  EXPECT_GE(present(result.wall_ms.warmup) + present(result.wall_ms.measure), 200);
}

TEST_F(Running, TheL2CacheIsFlushedOutsideTheTimings) {
  const auto measure = [&] { return bench_briefly(make_model(conv_net()), {.flush_l2 = true}); };
  if (!on_gpu()) {
    EXPECT_THAT(error_of(measure), HasSubstr("--flush-l2"));
    return;
  }
  const Result result = measure();
  EXPECT_TRUE(present(result.mode).flush_l2);
  EXPECT_NEAR(present(result.throughput).inferences_per_s * present(result.latency_ms).mean, 1000,
              1e-6);
}

TEST_F(Running, ARoundEnclosesItsMembers) {
  const MeasureOptions measure{.warmup = {2}, .length = {20}};
  const Report report = bench_parallel(
      {{make_model(conv_net()), options, measure}, {make_model(tiny_net()), options, measure}});
  const std::vector<double>& rounds = present(present(report.round).latency_ms).samples;
  EXPECT_THAT((Names{report.results.at(0).id, report.results.at(1).id}),
              ElementsAre("model", "model#2"));
  for (const Result& member : report.results) {
    EXPECT_EQ(present(member.mode).load, "lockstep");
    EXPECT_THAT(present(member.latency_ms).samples, testing::Pointwise(testing::Le(), rounds));
  }
}

TEST_F(Running, AComparisonTimesBothSides) {
  const Job job{make_model(conv_net()), options};
  const Report report = compare({job, job}, {.max_time = 1s});
  EXPECT_EQ(report.comparisons.at(0).candidate, report.results.at(1).id);
  EXPECT_GT(present(report.comparisons.at(0).speedup), 0);
  for (const Result& result : report.results)
    EXPECT_GE(present(result.latency_ms).count, report.comparisons.at(0).pairs);
}

TEST_F(Running, AGpuResultHasItsConditionsAndEnergy) {
  if (!on_gpu()) GTEST_SKIP() << "only for a GPU";
  const Result result = bench_briefly(make_model(conv_net()), {.energy = EnergyOptions{}});
  EXPECT_GT(present(present(result.conditions).gpu_clock_mhz).min, 0);
  EXPECT_GT(present(present(result.conditions).temperature_c).min, 0);
  EXPECT_GT(present(result.conditions).peak_memory_bytes, 0U);
  const Energy& energy = present(result.energy);
  EXPECT_GT(present(energy.idle_w), 0);
  EXPECT_LE(present(energy.mj_interval).lo, present(energy.mj_per_inference));
  EXPECT_GT(present(energy.mj_per_inference), 0);
}

}  // namespace
}  // namespace trtdyno::test
