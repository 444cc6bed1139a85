#include "measure/interleave.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>
#include <utility>

#include "stats/between_loads.hpp"
#include "stats/median_interval.hpp"
#include "stats/paired.hpp"

namespace trtdyno::measure {
namespace {

using namespace std::chrono_literals;

constexpr double kAlpha = 0.05;
constexpr Seconds kDefaultCapEach = 10s;
constexpr int kPairsInLoad = 4;
constexpr int kMostDoublings = 4;
/// Above 95%, since it is looked at after every load.
constexpr double kConfidenceOfLoads = 0.98;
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

/// One candidate's gains over the baseline, as logarithms.
class Gains {
 public:
  explicit Gains(double alpha) : all_(alpha) {}

  void add(double gain) {
    all_.add(gain);
    of_load_.push_back(gain);
  }

  void end_load() {
    if (!of_load_.empty()) by_load_.push_back(stats::median(std::exchange(of_load_, {})));
  }

  Comparison judge(double doubt, double margin) const {
    Comparison comparison{
        .margin = margin, .pairs = all_.size(), .speedup = std::exp(all_.median())};
    const std::optional<Interval> found = all_.interval();
    if (!found) return comparison;
    const Interval both =
        stats::hull(*found, stats::interval_between(all_.median(), by_load_, kConfidenceOfLoads));
    const Interval gain{both.lo - doubt, both.hi + doubt};
    comparison.speedup_interval = {std::exp(gain.lo), std::exp(gain.hi)};
    comparison.verdict = stats::judge(gain, margin);
    return comparison;
  }

 private:
  stats::PairedSequence all_;
  std::vector<double> of_load_;
  std::vector<double> by_load_;
};

class Interleaver {
 public:
  Interleaver(std::vector<Contender> contenders, const CompareOptions& options,
              const Reporter& reporter, std::uint64_t seed, const std::function<Nanos()>& clock)
      : contenders_(std::move(contenders)),
        options_(options),
        reporter_(reporter),
        clock_(clock),
        coin_(seed),
        gains_(contenders_.size() - 1, Gains(kAlpha / static_cast<double>(contenders_.size() - 1))),
        of_load_(contenders_.size()),
        all_{of_load_, std::vector<Comparison>(gains_.size(), {.margin = options.margin})} {
    for (const Contender& one : contenders_) loads_ = std::max(loads_, one.loads.count);
  }

  Interleaving run() {
    const Nanos cap = to_nanos(options_.max_time.value_or(kDefaultCapEach * gains_.size()));
    const Nanos start = clock_();
    for (int load = 1;; ++load) {
      const bool may_decide = load >= loads_ && clock_() >= start + kShortestComparison;
      const int doublings = std::min((load - 1) / loads_, kMostDoublings);
      run_load(loads_ > 1 ? static_cast<int>(std::ldexp(kPairsInLoad, doublings)) : 1,
               std::min(start + cap, clock_() + cap / loads_));
      const bool open =
          std::ranges::count(all_.comparisons, Verdict::undecided, &Comparison::verdict) > 0;
      if ((may_decide && !open) || clock_() >= start + cap || reporter_.cancelled()) break;
      settled_ = may_decide;
      if (loads_ > 1) renew();
    }
    for (std::size_t place = 0; place < contenders_.size(); ++place)
      all_.samples[place].error_between_processes =
          contenders_[place].loads.error_between_processes;
    return std::move(all_);
  }

 private:
  bool is_open(std::size_t index) const {
    return !settled_ || all_.comparisons[index].verdict == Verdict::undecided;
  }

  void run_pair(std::size_t index) {
    std::array<double, 2> ms{};
    const std::size_t first = coin_() % 2;
    for (const std::size_t side : {first, 1 - first}) {
      const std::size_t place = side * (index + 1);
      ms.at(side) =
          run_block(contenders_[place], loads_ > 1 ? of_load_[place] : all_.samples[place], clock_);
    }
    gains_[index].add(std::log(ms[0] / ms[1]));
  }

  void run_load(int pairs, Nanos deadline) {
    for (int pair = 0;
         pair < pairs && (pair == 0 || (clock_() < deadline && !reporter_.cancelled())); ++pair) {
      for (std::size_t index = 0; index < gains_.size(); ++index) {
        if (is_open(index)) run_pair(index);
      }
    }
    for (std::size_t place = 0; loads_ > 1 && place < of_load_.size(); ++place) {
      Samples& all = all_.samples[place];
      Samples load = std::exchange(of_load_[place], {});
      all.size() == 0 ? void(all = std::move(load)) : all.add_load(load, true);
    }
    for (std::size_t index = 0; index < gains_.size(); ++index) {
      if (!is_open(index)) continue;
      if (loads_ > 1) gains_[index].end_load();
      const double doubt =
          std::max({timer_doubt(all_.samples[0]) + timer_doubt(all_.samples[index + 1]),
                    contenders_[0].loads.error_between_processes,
                    contenders_[index + 1].loads.error_between_processes});
      const Comparison& found = all_.comparisons[index] =
          gains_[index].judge(doubt, options_.margin);
      reporter_.progress({"comparing", fmt::format("{}, {:.3f}x", plural(found.pairs, "pair"),
                                                   found.speedup.value_or(1))});
    }
  }

  void renew() {
    for (std::size_t place = 0; place < contenders_.size(); ++place) {
      Contender& one = contenders_[place];
      if (one.loads.renew && (place == 0 || is_open(place - 1))) one.schedule = &one.loads.renew();
    }
  }

  std::vector<Contender> contenders_;
  const CompareOptions& options_;
  const Reporter& reporter_;
  const std::function<Nanos()>& clock_;
  std::mt19937_64 coin_;
  std::vector<Gains> gains_;
  std::vector<Samples> of_load_;
  Interleaving all_;
  int loads_ = 1;
  /// The verdicts that are known will not be looked at again.
  bool settled_ = false;
};

}  // namespace

Interleaving interleave(std::vector<Contender> contenders, const CompareOptions& options,
                        const Reporter& reporter, std::uint64_t seed,
                        const std::function<Nanos()>& clock) {
  return Interleaver(std::move(contenders), options, reporter, seed, clock).run();
}

}  // namespace trtdyno::measure
