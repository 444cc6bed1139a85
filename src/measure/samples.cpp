#include "measure/samples.hpp"

#include "stats/quantile.hpp"

namespace trtdyno::measure {

void Samples::add_load(const Samples& load, bool pooled) {
  if (load.size() == 0) return;
  if (load_medians.empty()) load_medians.push_back(stats::median(latency));
  load_medians.push_back(stats::median(load.latency));
  for (std::size_t at = 0; at < members.size(); ++at)
    members[at].add_load(load.members.at(at), pooled);
  if (!pooled) return;
  for (const auto series : {&Samples::latency, &Samples::enqueue, &Samples::copy_in,
                            &Samples::compute, &Samples::copy_out, &Samples::service})
    std::ranges::copy(load.*series, std::back_inserter(this->*series));
  std::ranges::copy(load.ends, std::back_inserter(ends));
  span += load.span;
  overloaded |= load.overloaded;
}

}  // namespace trtdyno::measure
