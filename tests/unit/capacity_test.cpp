#include "measure/capacity.hpp"

#include "stats/queue.hpp"
#include "support/fixtures.hpp"
#include "support/noise.hpp"
#include "support/simulated_session.hpp"

namespace trtdyno::test {
namespace {

using namespace std::chrono_literals;

using ServiceTime = std::function<double(Noise&)>;

Capacity capacity_of_server(const ServiceTime& service_ms, MeasureOptions options,
                            std::uint64_t seed, std::size_t streams = 1) {
  Nanos clock = 1s;
  Noise noise(seed, 0);
  SimulatedSession first(clock, [&] { return service_ms(noise); });
  SimulatedSession second(clock, [&] { return service_ms(noise); });
  measure::Sessions sessions{&first, &second};
  sessions.resize(streams);
  options.max_rate = true;
  return measure::find_capacity(
      sessions, options, 0, Reporter(),
      {[&] { return clock; }, [&](Nanos moment) { clock = std::max(clock, moment); }});
}

double exponential_ms(Noise& noise) { return -0.2 * std::log(noise.uniform()); }

/// Erlang's share of the requests that wait for longer than `ms`, at a fixed service time of 1 ms.
double share_waiting(double load, double ms) {
  long double within = 0;
  for (int k = 0; k <= static_cast<int>(ms); ++k) {
    const long double term = static_cast<long double>(load) * (k - ms);
    within += std::pow(term, k) * std::exp(-term) / std::tgamma(k + 1.0L);
  }
  return static_cast<double>(1 - (1 - load) * within);
}

double true_rate_at_fixed_service() {
  double load = 0.99;
  while (share_waiting(load, 9) > 0.01) load -= 0.0005;
  return 1000 * load;
}

struct KnownServer {
  const char* name;
  ServiceTime service_ms;
  MeasureOptions options;
  double truth;
  std::size_t streams = 1;
};

TEST(HighestRate, IsWithinFivePercentOfTheTruthOnServersOfKnownCapacity) {
  constexpr int kSeeds = 20;
  const std::vector<KnownServer> servers{
      {"random arrivals and service, whose latency is exponential",
       exponential_ms,
       {.poisson = true, .latency_limit = LatencyLimit{99, 10ms}},
       5000 - std::log(100) / 0.01},
      {"random arrivals and a nearly fixed service",
       [](Noise& noise) { return 1 + 0.01 * noise.next(); },
       {.poisson = true, .latency_limit = LatencyLimit{99, 10ms}},
       true_rate_at_fixed_service()},
      {"steady arrivals at two streams",
       [](Noise& noise) { return 2 + 0.1 * noise.next(); },
       {.latency_limit = LatencyLimit{99, 20ms}},
       1000,
       2},
  };
  for (const auto& [name, service_ms, options, truth, streams] : servers) {
    int near = 0;
    int holding = 0;
    for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
      const double rate = capacity_of_server(service_ms, options, seed, streams).rate_per_s;
      near += std::abs(rate / truth - 1) <= 0.05 ? 1 : 0;
      holding += rate <= truth ? 1 : 0;
    }
    std::cout << name << ": " << near << " near and " << holding << " holding\n";
    EXPECT_GE(near, 0.9 * kSeeds) << name;
    EXPECT_GE(holding, 0.9 * kSeeds) << name;
  }
}

TEST(HighestRate, KeepsToTheTightestOfSeveralLimits) {
  const Capacity found = capacity_of_server(
      exponential_ms,
      {.poisson = true, .latency_limit = LatencyLimit{99, 10ms}, .further_limits = {{50, 0.4ms}}},
      0);
  ASSERT_EQ(found.limits.size(), 2U);
  EXPECT_NEAR(found.limits[0].rate_per_s, 4539, 150);
  EXPECT_NEAR(found.estimate_per_s, 5000 - std::log(2) / 0.0004, 150);
  EXPECT_LE(found.rate_per_s, found.interval.lo);
}

TEST(HighestRate, IsZeroWhereOneRequestAloneIsTooSlow) {
  EXPECT_EQ(
      capacity_of_server([](Noise&) { return 3.0; }, {.latency_limit = LatencyLimit{99, 2ms}}, 0)
          .rate_per_s,
      0);
}

TEST(HighestRate, GainsFromBatchesThatCostLittleMore) {
  const stats::Queue batched{{{1, {1.0}}, {8, {2.0}}}, 1, true};
  EXPECT_THAT(stats::highest_rate(batched, {99, 100ms}), DoubleNear(3950, 60));
  EXPECT_LT(stats::highest_rate(batched, {99, 3ms}), 1000);
}

}  // namespace
}  // namespace trtdyno::test
