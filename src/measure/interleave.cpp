#include "measure/interleave.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>
#include <utility>

#include "stats/median_interval.hpp"
#include "stats/paired.hpp"

namespace trtdyno::measure {
namespace {

using namespace std::chrono_literals;

constexpr double kAlpha = 0.05;
constexpr Seconds kDefaultCapEach = 10s;
constexpr Nanos kShortestBlock = 3ms;
// A verdict may be clear after eight pairs, but its interval would span all of them.
constexpr Nanos kShortestComparison = 200ms;

/// Adds a block to `samples`, and returns its median.
double run_block(const Contender& contender, Samples& samples,
                 const std::function<Nanos()>& clock) {
  const auto run_for = [&](Nanos time, Samples& into) {
    const Nanos end = clock() + time;
    contender.schedule->run(
        [&, first = true]() mutable { return std::exchange(first, false) || clock() < end; }, into);
  };
  Samples discarded;
  run_for(contender.settling, discarded);
  const std::size_t before = samples.size();
  run_for(std::max(kShortestBlock, contender.settling), samples);
  return stats::median(stats::Series(samples.latency).subspan(before));
}

/// How far off a median may be, as a share of it, for the timer's step alone.
double timer_doubt(const Samples& samples) {
  constexpr std::size_t kRecent = 2000;
  const stats::MedianEstimate estimate = stats::estimate_median(
      stats::Series(samples.latency).last(std::min(kRecent, samples.size())));
  return estimate.tick / 2 / estimate.median;
}

Comparison judge_pairs(const stats::PairedSequence& gains, double doubt, double margin) {
  Comparison comparison{
      .margin = margin, .pairs = gains.size(), .speedup = std::exp(gains.median())};
  if (const std::optional<Interval> found = gains.interval()) {
    const Interval gain{found->lo - doubt, found->hi + doubt};
    comparison.speedup_interval = {std::exp(gain.lo), std::exp(gain.hi)};
    comparison.verdict = stats::judge(gain, margin);
  }
  return comparison;
}

}  // namespace

Interleaving interleave(const std::vector<Contender>& contenders, const CompareOptions& options,
                        const Reporter& reporter, std::uint64_t seed,
                        const std::function<Nanos()>& clock) {
  const std::size_t candidates = contenders.size() - 1;
  Interleaving all{std::vector<Samples>(contenders.size()),
                   std::vector<Comparison>(candidates, {.margin = options.margin})};
  std::vector gains(candidates, stats::PairedSequence(kAlpha / static_cast<double>(candidates)));
  std::mt19937_64 coin(seed);
  const Nanos start = clock();
  const Nanos deadline = start + to_nanos(options.max_time.value_or(kDefaultCapEach * candidates));

  for (bool open = true; open && clock() < deadline && !reporter.cancelled();) {
    const bool early = clock() < start + kShortestComparison;
    open = false;
    for (std::size_t index = 0; index < candidates; ++index) {
      Comparison& comparison = all.comparisons[index];
      if (!early && comparison.verdict != Verdict::undecided) continue;
      std::array<double, 2> ms{};
      const std::size_t first = coin() % 2;
      for (const std::size_t side : {first, 1 - first})
        ms.at(side) =
            run_block(contenders[side * (index + 1)], all.samples[side * (index + 1)], clock);
      gains[index].add(std::log(ms[0] / ms[1]));
      comparison = judge_pairs(gains[index],
                               timer_doubt(all.samples[0]) + timer_doubt(all.samples[index + 1]),
                               options.margin);
      reporter.progress({"comparing", fmt::format("{}, {:.3f}x", plural(comparison.pairs, "pair"),
                                                  comparison.speedup.value_or(1))});
      open = true;
    }
  }
  return all;
}

}  // namespace trtdyno::measure
