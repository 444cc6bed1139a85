#include "precision/fault_search.hpp"

#include <deque>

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

}  // namespace trtdyno::precision
