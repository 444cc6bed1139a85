#include "precision/fault_search.hpp"

#include <deque>
#include <queue>

namespace trtdyno::precision {

Names find_nodes_at_fault(const Names& suspects, const PassesWith& passes) {
  constexpr int kMostTrials = 48;
  if (suspects.empty() || !passes(suspects)) return {};
  std::vector<bool> cleared(suspects.size());
  const auto rest_without = [&](std::size_t begin, std::size_t end) {
    Names rest;
    for (std::size_t at = 0; at < suspects.size(); ++at) {
      if (!cleared[at] && (at < begin || at >= end)) rest.push_back(suspects[at]);
    }
    return rest;
  };
  // The longest stretches first, so that stopping early leaves the least in FP32.
  std::deque<std::pair<std::size_t, std::size_t>> failed{{0, suspects.size()}};
  for (int trials = 0; !failed.empty() && trials < kMostTrials; failed.pop_front()) {
    const auto [begin, end] = failed.front();
    const std::size_t middle = (begin + end) / 2;
    if (middle == begin) continue;
    for (const auto& [from, to] : {std::pair{begin, middle}, std::pair{middle, end}}) {
      ++trials;
      const Names rest = rest_without(from, to);
      if (rest.empty() || !passes(rest)) {
        failed.emplace_back(from, to);
        continue;
      }
      for (std::size_t at = from; at < to; ++at) cleared[at] = true;
    }
  }
  return rest_without(0, 0);
}

Names find_most_harmful(const Names& suspects, const HarmOf& harm_of) {
  constexpr int kMostTrials = 48;
  constexpr std::size_t kMostFound = 4;
  constexpr double kEnough = 0.7;
  if (suspects.size() < 2) return {};
  // By the harm of each suspect. By their sum, harm that is spread widely would use up the trials
  // while all the stretches are still long.
  std::priority_queue<std::pair<double, Names>> stretches;
  stretches.emplace(0, suspects);
  Names worst;
  double found = 0;
  // The parts' sum, since the harm of all together can be far less.
  double all = 0;
  for (int trials = 0; !stretches.empty() && trials < kMostTrials && worst.size() < kMostFound &&
                       found <= kEnough * all;) {
    const auto [harm, stretch] = stretches.top();
    stretches.pop();
    if (stretch.size() == 1) {
      worst.push_back(stretch.front());
      found += harm;
      continue;
    }
    const auto middle = stretch.begin() + std::ssize(stretch) / 2;
    all -= harm * static_cast<double>(stretch.size());
    for (const Names& half : {Names(stretch.begin(), middle), Names(middle, stretch.end())}) {
      const double own = harm_of(half);
      stretches.emplace(own / static_cast<double>(half.size()), half);
      all += own;
    }
    trials += 2;
  }
  return worst;
}

}  // namespace trtdyno::precision
