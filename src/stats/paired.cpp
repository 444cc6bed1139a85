#include "stats/paired.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "stats/quantile.hpp"

namespace trtdyno::stats {
namespace {

// Bold stakes end a clear case in under ten pairs; timid ones win a close case in the end.
constexpr std::array kStakes{0.03, 0.1, 0.25, 0.5, 0.75, 0.95};

double wealth(std::size_t wins, std::size_t losses) {
  double sum = 0;
  for (const double stake : kStakes) {
    sum += std::exp(static_cast<double>(wins) * std::log1p(stake) +
                    static_cast<double>(losses) * std::log1p(-stake));
  }
  return sum / kStakes.size();
}

}  // namespace

void PairedSequence::add(double difference) {
  sorted_.insert(std::ranges::upper_bound(sorted_, difference), difference);
}

double PairedSequence::median() const { return quantile(sorted_, 0.5); }

std::optional<Interval> PairedSequence::interval() const {
  // A value with this many differences on its wrong side is no longer ruled out.
  std::size_t losses = 0;
  for (std::size_t step = size() / 2 + 1; step > 0; step /= 2) {
    while (losses + step <= size() &&
           wealth(size() - (losses + step - 1), losses + step - 1) >= 2 / alpha_)
      losses += step;
  }
  if (losses == 0) return std::nullopt;
  return Interval{sorted_[losses - 1], sorted_[size() - losses]};
}

Verdict judge(const Interval& gain, double margin) {
  const double edge = std::log1p(margin);
  if (gain.lo > edge) return Verdict::faster;
  if (gain.hi < -edge) return Verdict::slower;
  return gain.lo > -edge && gain.hi < edge ? Verdict::equivalent : Verdict::undecided;
}

}  // namespace trtdyno::stats
