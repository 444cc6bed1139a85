// Energy from simulated sensors, whose truth is known.
#include "measure/energy_estimate.hpp"
#include "support/fixtures.hpp"
#include "support/noise.hpp"

namespace trtdyno::test {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kOnset = 2s;
constexpr Nanos kEnd = 5s;

/// A GPU at 100 W idle and 400 W busy, whose counter ticks every 100 ms and whose power reading is
/// the mean of the last second. Polls come every 10 to 15 ms.
measure::EnergyTrace gpu_trace(Nanos latency, std::uint64_t seed = 0) {
  const auto mj_until = [](Nanos moment) {
    return 100 * to_ms(moment) + 300 * to_ms(std::max(moment - kOnset, 0ns));
  };
  Noise noise(seed, 0);
  const Nanos phase = to_nanos(noise.uniform() * 100ms);
  measure::EnergyTrace trace{.lag = 1s, .idle_from = 1s, .idle_to = kOnset, .busy_from = kOnset};
  for (Nanos time = 1s; time < kEnd; time += to_nanos(10ms + noise.uniform() * 5ms)) {
    const double mw = mj_until(time) - mj_until(time - 1s);
    trace.readings.push_back({time, {{"board", mw}}, mw, mj_until(time - (time + phase) % 100ms)});
  }
  for (Nanos end = kOnset + latency; end <= kEnd; end += latency) trace.ends.push_back(end);
  return trace;
}

TEST(EnergyEstimate, IsAlignedToTheCountersTicks) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const Reporter reporter;
    const Energy energy =
        present(measure::estimate_energy(gpu_trace(400us, seed), "nvml", reporter));
    EXPECT_EQ(energy.source, "nvml-counter");
    EXPECT_THAT(present(energy.mj_per_inference), DoubleNear(160, 0.6));
    EXPECT_THAT(present(energy.idle_w), DoubleNear(100, 2));
    EXPECT_THAT(present(energy.above_idle_mj_per_inference), DoubleNear(120, 1));
    EXPECT_THAT(reporter.warnings(), IsEmpty());
  }
}

TEST(EnergyEstimate, ItsIntervalCoversTheDoubtAboutThoseTicks) {
  int covered = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Interval interval = present(
        present(measure::estimate_energy(gpu_trace(400us, seed), "nvml", Reporter())).mj_interval);
    covered += interval.lo <= 160 && 160 <= interval.hi ? 1 : 0;
  }
  EXPECT_GE(covered, 184);
}

TEST(EnergyEstimate, AllowsForAMonitorsAveraging) {
  // A board at 5 W idle and 15 W busy, which was still busy building until idling began.
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Noise noise(seed, 0);
    measure::EnergyTrace trace{.idle_from = 1250ms, .idle_to = kOnset, .busy_from = kOnset};
    double mw = 15'000;
    for (Nanos time = trace.idle_from; time < kEnd; time += 1ms) {
      mw += ((time < kOnset ? 5'000 : 15'000) * (1 + 0.1 * noise.next()) - mw) / 440;
      // The chip's current has steps of 8 mA, at 5 V.
      const double shown = 40 * std::round(mw / 40);
      if (time % 20ms == 10ms) trace.readings.push_back({time, {{"VDD_IN", shown}}, shown});
    }
    for (Nanos end = kOnset + 10ms; end <= kEnd; end += 10ms) trace.ends.push_back(end);
    const auto above_idle = [&] {
      return present(present(measure::estimate_energy(trace, "sysfs", Reporter()))
                         .above_idle_mj_per_inference);
    };
    EXPECT_LT(above_idle(), 70);
    trace.time_constant = 440ms;
    EXPECT_THAT(above_idle(), DoubleNear(100, 3));
  }
}

TEST(EnergyEstimate, CountsPartsOfLongInferences) {
  EXPECT_THAT(
      present(
          present(measure::estimate_energy(gpu_trace(700ms), "nvml", Reporter())).mj_per_inference),
      DoubleNear(280000, 1500));
}

TEST(EnergyEstimate, WithoutAMovingCounterWaitsOutThePowerReadingsAverage) {
  measure::EnergyTrace trace = gpu_trace(400us);
  for (power::Reading& reading : trace.readings) reading.counter_mj = 5;
  const Reporter reporter;
  const Energy energy = present(measure::estimate_energy(trace, "nvml", reporter));
  EXPECT_EQ(energy.source, "nvml-power");
  EXPECT_THAT(present(energy.mj_per_inference), DoubleNear(160, 0.01));
  EXPECT_THAT(reporter.warnings(), ElementsAre(HasSubstr("did not move")));
}

TEST(EnergyEstimate, WarnsWhenTheCounterAndThePowerDisagree) {
  measure::EnergyTrace trace = gpu_trace(400us);
  for (power::Reading& reading : trace.readings) reading.total_mw = 230000;
  const Reporter reporter;
  EXPECT_THAT(present(present(measure::estimate_energy(trace, "nvml", reporter)).mean_w),
              DoubleNear(400, 2));
  EXPECT_THAT(reporter.warnings(), ElementsAre(HasSubstr("power readings say 230.0 W")));
}

TEST(EnergyEstimate, ItsIntervalCoversANoisyRail) {
  int covered = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    measure::EnergyTrace trace = gpu_trace(2ms, seed);
    Noise noise(seed + 1000, 0.8);
    trace.lag = {};
    for (power::Reading& reading : trace.readings)
      reading = {reading.time, {}, 15000 + 1000 * noise.next()};
    const Interval interval =
        present(present(measure::estimate_energy(trace, "sysfs", Reporter())).mj_interval);
    covered += interval.lo <= 30 && 30 <= interval.hi ? 1 : 0;
  }
  EXPECT_GE(covered, 276);
}

TEST(EnergyEstimate, ClaimsNothingFromTooFewReadings) {
  measure::EnergyTrace trace = gpu_trace(400us);
  trace.ends.resize(100);
  const Reporter reporter;
  EXPECT_FALSE(measure::estimate_energy(trace, "nvml", reporter));
  EXPECT_THAT(reporter.warnings(), ElementsAre(HasSubstr("too few readings")));
}

}  // namespace
}  // namespace trtdyno::test
