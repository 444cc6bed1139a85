#include "tune/estimates.hpp"

#include <fmt/format.h>

#include <cmath>

namespace trtdyno::tuning {
namespace {

using stats::Linear;

// How far, as a share, the first guesses may be off.
constexpr double kProfileDoubt = 0.25;
constexpr double kPlacementDoubt = 0.1;
constexpr double kSensitivityDoubt = 0.6;
constexpr double kBoundaryShare = 0.05;
constexpr double kThoroughDoubt = 0.015;
// What no sum over regions explains: two builds of one graph differ, and errors do not quite add.
constexpr double kBuildNoise = 0.007;
constexpr double kHarmNoise = 0.05;

}  // namespace

bool needs_boundary(Style one, Style next) {
  return one != next && !(is_narrow(one) && is_narrow(next));
}

double harm_of(const Loss& loss) { return std::pow(std::min(loss.rms_error.value_or(1), 1.0), 2); }

double Effects::cost_of(const Variant& variant) const {
  double sum = variant.thorough ? thorough_cost : 0;
  for (std::size_t at = 0; at < cost.size(); ++at) {
    sum += cost[at].at(static_cast<std::size_t>(variant.styles[at]));
    if (at > 0 && needs_boundary(variant.styles[at - 1], variant.styles[at]))
      sum += boundary_costs[at - 1];
  }
  return sum;
}

double Effects::harm_of(const Variant& variant) const {
  double sum = 0;
  for (std::size_t at = 0; at < harm.size(); ++at)
    sum += harm[at].at(static_cast<std::size_t>(variant.styles[at]));
  return sum;
}

std::map<std::string, double> chained_costs(const std::vector<Attempt>& attempts) {
  std::map<std::string, double> costs{{"fp32", 1}};
  for (const auto& [variant, trial, shares, retried] : attempts) {
    if (trial.speedup && costs.contains(trial.baseline))
      costs[trial.name] = costs[trial.baseline] / *trial.speedup;
  }
  return costs;
}

Estimates::Estimates(const Space& space, const std::vector<Attempt>& attempts) : space_(space) {
  for (const RegionTraits& region : space.regions) sensitivity_ += region.sensitivity;
  const std::map<std::string, double> costs = chained_costs(attempts);
  std::map<std::string, const Variant*> variants;
  for (const Attempt& attempt : attempts) {
    const std::string& name = attempt.trial.name;
    variants[name] = &attempt.variant;
    if (costs.contains(name) && holds(space.plain_names(), name))
      add_plain(attempt, costs.at(name));
  }
  if (plains_.contains("fp16")) usual_cost_ = costs.at("fp16");
  for (const auto& [variant, trial, shares, retried] : attempts) {
    if (trial.speedup_interval && costs.contains(trial.name)) {
      Linear change = cost_of(variant);
      change.add(cost_of(*variants.at(trial.baseline)), -1);
      const double cost = costs.at(trial.name);
      const double doubt = std::log(trial.speedup_interval->hi / trial.speedup_interval->lo) / 4;
      costs_.observe(change, cost - costs.at(trial.baseline),
                     cost * std::hypot(doubt, kBuildNoise));
    }
    if (!trial.loss) continue;
    const double found = harm_of(trial.loss.value_or(Loss{}));
    Linear harm;
    for (std::size_t at = 0; at < variant.styles.size(); ++at)
      harm.add(harm_in(at, variant.styles[at], variant.narrow));
    harms_.observe(harm, found, kHarmNoise * found + 1e-12);
  }
}

void Estimates::add_plain(const Attempt& attempt, double cost) {
  const std::size_t count = space_.regions.size();
  std::map<std::size_t, std::pair<double, double>> groups;
  for (std::size_t at = 0; at < count; ++at) {
    auto& [share, members] = groups[space_.regions[at].group];
    share += attempt.shares.empty() ? 1 / static_cast<double>(count) : attempt.shares[at];
    ++members;
  }
  Plain& plain = plains_[attempt.trial.name];
  for (const RegionTraits& region : space_.regions)
    plain.costs.push_back(cost * groups[region.group].first / groups[region.group].second);
  plain.harm = harm_of(attempt.trial.loss.value_or(Loss{}));
}

/// FP32 stands in for one that failed.
const Estimates::Plain& Estimates::plain_for(Style style, const std::string& narrow) const {
  const std::string name = is_narrow(style) ? narrow : describe(style, narrow);
  return plains_.at(plains_.contains(name) ? name : "fp32");
}

Linear Estimates::cost_in(std::size_t region, Style style, const std::string& narrow) const {
  const double usual = plain_for(space_.usual(), "").costs[region];
  if (style == space_.usual()) return {usual};
  const double own = plain_for(style, narrow).costs[region];
  const std::size_t group = space_.regions[region].group;
  const double scale = std::max(own, usual);
  const double kept = style == Style::all_but_last ? 0.7 : 1;
  Linear cost{usual + kept * (own - usual)};
  cost.terms[fmt::format("{} {}", group, is_narrow(style) ? narrow : "fp32")] =
      kept * kProfileDoubt * scale;
  if (style == Style::narrow || !is_narrow(style)) return cost;
  // Fewer Q/DQ mean a change of type inside the region, which a runtime takes alike in all.
  cost.known += boundary_after(region).known;
  cost.terms[describe(style, narrow)] = kPlacementDoubt * scale;
  cost.terms[fmt::format("{} {} placed", group, describe(style, narrow))] =
      kPlacementDoubt / 2 * scale;
  return cost;
}

Linear Estimates::harm_in(std::size_t region, Style style, const std::string& narrow) const {
  if (style == Style::fp32) return {};
  const RegionTraits& traits = space_.regions[region];
  const double even = 1 / static_cast<double>(space_.regions.size());
  const double share =
      is_narrow(style) ? (0.8 * traits.sensitivity / sensitivity_ + 0.2 * even) : even;
  const double kept = style == Style::all_but_last ? 0.6 : 1;
  const double guess = kept * share * plain_for(style, narrow).harm;
  const std::string type = is_narrow(style) ? narrow : "fp16";
  Linear harm{guess,
              {{fmt::format("group {} {}", traits.group, type), kSensitivityDoubt * guess},
               {fmt::format("region {} {}", region, type), kSensitivityDoubt * guess}}};
  if (style > Style::narrow)
    harm.terms[fmt::format("group {} {} placed", traits.group, describe(style, narrow))] =
        kSensitivityDoubt / 2 * guess;
  return harm;
}

/// It takes passes over the value that crosses it, which in a convolutional network is many times
/// larger at the start than at the end.
Linear Estimates::boundary_after(std::size_t region) const {
  const double even = kBoundaryShare / static_cast<double>(space_.regions.size());
  const double guess = usual_cost_ * space_.regions[region].result_share.value_or(even);
  return {guess, {{"boundary", 2 * guess}}};
}

Linear Estimates::thorough() const { return {0, {{"thorough", kThoroughDoubt * usual_cost_}}}; }

Linear Estimates::cost_of(const Variant& variant) const {
  Linear cost = variant.thorough ? thorough() : Linear{};
  for (std::size_t at = 0; at < variant.styles.size(); ++at) {
    cost.add(cost_in(at, variant.styles[at], variant.narrow));
    if (at > 0 && needs_boundary(variant.styles[at - 1], variant.styles[at]))
      cost.add(boundary_after(at - 1));
  }
  return cost;
}

Effects Estimates::effects(const std::string& narrow, std::mt19937_64* random) const {
  auto cost_weights = costs_.solve(random);
  auto harm_weights = harms_.solve(random);
  const std::size_t count = space_.regions.size();
  Effects found{Effects::Table(count), Effects::Table(count)};
  for (std::size_t at = 0; at + 1 < count; ++at)
    found.boundary_costs.push_back(
        std::max(0.0, value_of(boundary_after(at), cost_weights, random)));
  found.thorough_cost = value_of(thorough(), cost_weights, random);
  for (std::size_t at = 0; at < count; ++at) {
    for (std::size_t place = 0; place < kStyles; ++place) {
      const auto style = static_cast<Style>(place);
      if (is_narrow(style) && !holds(space_.styles_for(at, narrow), style)) continue;
      found.cost[at].at(place) = value_of(cost_in(at, style, narrow), cost_weights, random);
      found.harm[at].at(place) =
          std::max(0.0, value_of(harm_in(at, style, narrow), harm_weights, random));
    }
  }
  return found;
}

}  // namespace trtdyno::tuning
