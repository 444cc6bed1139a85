#include "tune/allocate.hpp"

#include <cmath>

namespace trtdyno::tuning {
namespace {

struct Path {
  double sum = 0;
  std::vector<Style> styles;
};

/// The least cost + price * harm. Regions form a chain, so Viterbi's algorithm finds it exactly.
std::vector<Style> cheapest_at(double price, const std::vector<std::vector<Style>>& choices,
                               const Effects& effects) {
  std::vector<Path> paths(1);
  for (std::size_t at = 0; at < choices.size(); ++at) {
    std::vector<Path> longer;
    for (const Style style : choices[at]) {
      const auto arriving = [&](const Path& path) {
        return path.sum + (at > 0 && needs_boundary(path.styles.back(), style)
                               ? effects.boundary_costs[at - 1]
                               : 0);
      };
      const auto place = static_cast<std::size_t>(style);
      Path& path = longer.emplace_back(*std::ranges::min_element(paths, {}, arriving));
      path.sum = arriving(path) + effects.cost[at].at(place) + price * effects.harm[at].at(place);
      path.styles.push_back(style);
    }
    paths = std::move(longer);
  }
  return std::ranges::min_element(paths, {}, &Path::sum)->styles;
}

/// A price leaves some of the limits unused. This spends it, the best single change first.
Variant spend_the_rest(Variant variant, const std::vector<std::vector<Style>>& choices,
                       const Effects& effects, double most_harm) {
  Variant best = variant;
  for (std::size_t at = 0; at < choices.size(); ++at) {
    const Style before = variant.styles[at];
    for (const Style style : choices[at]) {
      variant.styles[at] = style;
      if (effects.harm_of(variant) <= most_harm && effects.cost_of(variant) < effects.cost_of(best))
        best = variant;
    }
    variant.styles[at] = before;
  }
  return best == variant ? best : spend_the_rest(best, choices, effects, most_harm);
}

}  // namespace

Variant allocate(const Space& space, const std::string& narrow, const Effects& effects,
                 double most_harm) {
  std::vector<std::vector<Style>> choices;
  for (std::size_t at = 0; at < space.regions.size(); ++at)
    choices.push_back(space.styles_for(at, narrow));
  const auto at_price = [&](double exponent) {
    return Variant{narrow, cheapest_at(std::pow(10, exponent), choices, effects),
                   space.has_thorough && effects.thorough_cost < 0};
  };
  double too_low = -9;
  double enough = 15;
  while (enough - too_low > 0.01) {
    const double middle = (too_low + enough) / 2;
    (effects.harm_of(at_price(middle)) <= most_harm ? enough : too_low) = middle;
  }
  Variant variant = spend_the_rest(at_price(enough), choices, effects, most_harm);
  if (std::ranges::none_of(variant.styles, is_narrow)) variant.narrow.clear();
  return variant;
}

std::optional<Variant> allocate_within(const Space& space, const std::string& narrow,
                                       const Effects& effects, double most_cost) {
  Variant best = allocate(space, narrow, effects, INFINITY);
  if (effects.cost_of(best) > most_cost) return std::nullopt;
  double too_little = 0;
  for (int step = 0; step < 16; ++step) {
    const double middle = (too_little + effects.harm_of(best)) / 2;
    const Variant variant = allocate(space, narrow, effects, middle);
    if (effects.cost_of(variant) <= most_cost) {
      best = variant;
    } else {
      too_little = middle;
    }
  }
  return best;
}

}  // namespace trtdyno::tuning
