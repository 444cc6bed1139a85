#include "tune/search.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tune/allocate.hpp"

namespace trtdyno::tuning {
namespace {

/// Less than this is within what two loads of one engine differ by.
constexpr double kLeastGain = 1.005;
constexpr int kDraws = 24;
constexpr int kLeastMixed = 3;
constexpr double kLeastHarmSaved = 0.9;
/// Of the champion's harm: what a fallback aims at, and what it may have.
constexpr double kFallbackAim = 0.4;
constexpr double kFallbackHarm = 0.7;
/// What a further fallback must promise over those before.
constexpr double kFallbackGain = 1.02;
constexpr int kMostFallbackTrials = 3;
/// Of the usual type's time. Less may be a profile's noise.
constexpr double kLeastSavedInRegions = 0.1;

double harm_in(const Attempt& attempt) { return harm_of(attempt.trial.loss.value_or(Loss{})); }

/// Whether the timing alone would let it replace its baseline.
bool is_faster(const Trial& trial) {
  return trial.speedup >= kLeastGain && trial.speedup_interval && trial.speedup_interval->lo > 1;
}

bool keeps_to_budget(const Attempt& attempt) {
  return attempt.trial.loss && attempt.trial.loss->within_budget;
}

/// The share of one plain variant's time that another saves in the regions where it is quicker,
/// given the ratio of their costs. The layers beside one that is left out can lose all of that.
double saved_in_regions(const std::vector<Attempt>& attempts, const std::string& usual,
                        const std::string& narrow, double ratio) {
  std::map<std::string, std::vector<double>> shares;
  for (const Attempt& attempt : attempts) shares[attempt.trial.name] = attempt.shares;
  double saved = 0;
  for (std::size_t at = 0; at < std::min(shares[usual].size(), shares[narrow].size()); ++at)
    saved += std::max(0.0, shares[usual][at] - ratio * shares[narrow][at]);
  return saved;
}

std::string reason_at(std::size_t region, const Variant& variant, const std::vector<Style>& styles,
                      const std::string& narrow, const Effects& effects) {
  std::optional<Variant> rival;
  for (const Style style : styles) {
    Variant changed = variant;
    changed.styles[region] = style;
    if (changed != variant && (!rival || effects.cost_of(changed) < effects.cost_of(*rival)))
      rival = changed;
  }
  if (!rival) return "it has no other form on this backend";
  const double change = 100 * (effects.cost_of(*rival) / effects.cost_of(variant) - 1);
  const std::string other = describe(rival->styles[region], narrow);
  if (change >= 0)
    return fmt::format("the next best ({}) would cost about {:.1f}% more", other, change);
  const double harm = effects.harm_of(*rival) / effects.harm_of(variant);
  return fmt::format("{} might save {:.1f}%, {}but no such variant won", other, -change,
                     harm > 1.1 && std::isfinite(harm)
                         ? fmt::format("at {:.2g} times the error, ", std::sqrt(harm))
                         : "");
}

}  // namespace

void Search::record(Attempt attempt) {
  attempts_.push_back(std::move(attempt));
  if (champions_.empty() || replaces_champion(attempts_.back()))
    champions_.push_back(attempts_.size() - 1);
}

bool Search::replaces_champion(const Attempt& attempt) const {
  const std::map<std::string, double> costs = chained_costs(attempts_);
  if (!keeps_to_budget(attempt) || !costs.contains(attempt.trial.name)) return false;
  // It may have been timed against an earlier champion.
  const double own = costs.at(attempt.trial.name);
  const double best = costs.at(champion().trial.name);
  if (!min_speedup_) return is_faster(attempt.trial) && own < best;
  return best > most_cost() ? own < best
                            : own <= most_cost() && harm_in(attempt) < harm_in(champion());
}

double Search::usual_cost() const {
  const std::map<std::string, double> costs = chained_costs(attempts_);
  return costs.contains("fp16") ? costs.at("fp16") : 1;
}

double Search::speedup() const { return 1 / chained_costs(attempts_).at(champion().trial.name); }

Names Search::slow_types() const {
  const std::map<std::string, double> costs = chained_costs(attempts_);
  Names types = space_.narrow_types;
  std::erase_if(types, [&](const std::string& type) {
    return !costs.contains(type) || costs.at(type) < usual_cost() ||
           (holds(space_.partial_types, type) &&
            saved_in_regions(attempts_, describe(space_.usual(), ""), type,
                             costs.at(type) / usual_cost()) > kLeastSavedInRegions);
  });
  return types;
}

/// The 8-bit types whose plain variants ran and gained or, if none did, an empty name.
Names Search::working_types() const {
  Names types;
  for (const Attempt& attempt : attempts_) {
    const std::string& name = attempt.trial.name;
    if (attempt.trial.error.empty() && holds(space_.narrow_types, name) &&
        !holds(slow_types(), name))
      types.push_back(name);
  }
  return types.empty() ? Names{""} : types;
}

/// Counts of right answers are too coarse to steer by, so the search steers by harm: it stays below
/// the least harmful variant that broke the budget, by about as much as that one broke it. A
/// loss may fall more slowly than the harm, so each further one that broke it doubles the step.
double Search::harm_allowed(std::mt19937_64& random) const {
  const Attempt* broke = nullptr;
  double step = 0.5;
  for (const Attempt& attempt : attempts_) {
    if (!attempt.trial.loss || keeps_to_budget(attempt)) continue;
    step *= 2;
    if (broke == nullptr || harm_in(attempt) < harm_in(*broke)) broke = &attempt;
  }
  if (broke == nullptr) return INFINITY;
  const double ceiling = harm_in(*broke);
  const double loss = broke->trial.loss.value_or(Loss{}).value.value_or(INFINITY);
  double floor = ceiling * std::clamp(std::pow(budget_ / loss, step), 0.05, 0.95);
  for (const Attempt& attempt : attempts_) {
    if (keeps_to_budget(attempt) && harm_in(attempt) < ceiling)
      floor = std::max(floor, harm_in(attempt));
  }
  return floor * std::pow(ceiling / floor, std::uniform_real_distribution(-0.1, 0.3)(random));
}

std::optional<Variant> Search::propose(const std::vector<Variant>& under_way) const {
  std::vector<Variant> tried = under_way;
  for (const Attempt& attempt : attempts_) tried.push_back(attempt.variant);
  if (min_speedup_) return propose_more_accurate(tried);
  std::optional<Variant> proposal = propose_fallback(tried);
  if (!proposal) proposal = propose_faster(tried);
  return proposal ? proposal : propose_partial(tried);
}

/// A champion that uses over half of the budget may well break it on the held-out samples. Without
/// a more accurate variant beside it, all of the gain would then be lost.
std::optional<Variant> Search::propose_fallback(const std::vector<Variant>& tried) const {
  const Variant& best = champion().variant;
  if (best.narrow.empty() || champion().trial.loss.value_or(Loss{}).value <= budget_ / 2)
    return std::nullopt;
  const Effects effects = Estimates(space_, attempts_).effects(best.narrow);
  const auto serves = [&](const Variant& variant) {
    return variant.narrow == best.narrow &&
           effects.harm_of(variant) < kFallbackHarm * effects.harm_of(best);
  };
  const Variant variant =
      allocate(space_, best.narrow, effects, kFallbackAim * effects.harm_of(best));
  if (!serves(variant) || holds(tried, variant) ||
      std::ranges::count_if(tried, serves) >= kMostFallbackTrials)
    return std::nullopt;
  // The first may have proved far more careful than it need be.
  const auto is_as_quick = [&](const Variant& other) {
    return serves(other) && effects.cost_of(other) < kFallbackGain * effects.cost_of(variant);
  };
  return std::ranges::none_of(tried, is_as_quick) ? std::optional(variant) : std::nullopt;
}

/// The estimates may promise nothing of a type that gains but breaks the budget, while all that
/// they know is the plain variant. So a few variants with less and less of its harm are tried
/// anyway.
std::optional<Variant> Search::propose_partial(const std::vector<Variant>& tried) const {
  const Estimates estimates(space_, attempts_);
  for (const std::string& narrow : working_types()) {
    if (narrow.empty() || !champion().variant.narrow.empty() ||
        std::ranges::count(tried, narrow, &Variant::narrow) > kLeastMixed)
      continue;
    const Effects effects = estimates.effects(narrow);
    for (const double share : {0.03, 0.1, 0.3, 0.6, 0.95}) {
      Variant variant =
          allocate(space_, narrow, effects, share * effects.harm_of(space_.plain(narrow)));
      if (!variant.narrow.empty() && !holds(tried, variant)) return variant;
    }
  }
  return std::nullopt;
}

std::optional<Variant> Search::propose_more_accurate(const std::vector<Variant>& tried) const {
  std::seed_seq seeds{seed_, seed_ >> 32U, std::uint64_t{tried.size()}};
  std::mt19937_64 random(seeds);
  const Estimates estimates(space_, attempts_);
  const bool reached = 1 / speedup() <= most_cost();
  // Each mixed variant that came out too slow makes the next aim higher.
  double aim = most_cost() / kLeastGain;
  for (const auto& [name, cost] : chained_costs(attempts_))
    aim /= cost > most_cost() && !holds(space_.plain_names(), name) ? kLeastGain : 1;
  for (int draw = 0; draw < kDraws; ++draw) {
    for (const std::string& narrow : working_types()) {
      const Effects effects = estimates.effects(narrow, draw == 0 ? nullptr : &random);
      // The estimates are fitted to differences, so the aim is one too.
      const double usual = effects.cost_of(space_.plain(describe(space_.usual(), "")));
      const std::optional<Variant> variant =
          allocate_within(space_, narrow, effects, usual - usual_cost() + aim);
      if (variant && !holds(tried, *variant) &&
          (!reached || effects.harm_of(*variant) < kLeastHarmSaved * harm_in(champion())))
        return variant;
    }
  }
  return std::nullopt;
}

std::optional<Variant> Search::propose_faster(const std::vector<Variant>& tried) const {
  std::seed_seq seeds{seed_, seed_ >> 32U, std::uint64_t{tried.size()}};
  std::mt19937_64 random(seeds);
  const Estimates estimates(space_, attempts_);
  const Variant& best = champion().variant;
  for (int draw = 0; draw < kDraws; ++draw) {
    // The best guess is tried before any draw.
    std::mt19937_64* const drawing = draw == 0 ? nullptr : &random;
    std::optional<Variant> proposal;
    double gain = kLeastGain;
    for (const std::string& narrow : working_types()) {
      const Effects effects = estimates.effects(narrow, drawing);
      const double to_beat = best.narrow.empty() || best.narrow == narrow
                                 ? effects.cost_of(best)
                                 : estimates.effects(best.narrow).cost_of(best);
      Variant variant = allocate(space_, narrow, effects, harm_allowed(random));
      if (holds(tried, variant) || to_beat <= gain * effects.cost_of(variant)) continue;
      gain = to_beat / effects.cost_of(variant);
      proposal = std::move(variant);
    }
    if (proposal) return proposal;
  }
  return std::nullopt;
}

const Attempt* Search::fallback_for(const Attempt& better) const {
  const std::map<std::string, double> costs = chained_costs(attempts_);
  const Attempt* found = nullptr;
  double least = usual_cost();
  for (const Attempt& attempt : attempts_) {
    const auto cost = costs.find(attempt.trial.name);
    if (cost == costs.end() || cost->second >= least || !keeps_to_budget(attempt) ||
        harm_in(attempt) >= kFallbackHarm * harm_in(better))
      continue;
    found = &attempt;
    least = cost->second;
  }
  return found;
}

std::vector<Attempt> Search::finalists() const {
  std::vector<const Attempt*> ranked{&champion()};
  if (min_speedup_) {
    if (champions_.size() > 1) ranked.push_back(&attempts_[champions_[champions_.size() - 2]]);
  } else if (const Attempt* const fallback = fallback_for(champion())) {
    ranked.insert(ranked.end(), {fallback, fallback_for(*fallback)});
  }
  std::vector<Attempt> chosen;
  for (const Attempt* attempt : ranked) {
    if (attempt != nullptr && !holds(space_.plain_names(), attempt->trial.name))
      chosen.push_back(*attempt);
  }
  return chosen;
}

Names Search::reasons_for(const Variant& variant) const {
  const std::string narrow = variant.narrow.empty() ? working_types().front() : variant.narrow;
  const Effects effects = Estimates(space_, attempts_).effects(narrow);
  if (variant.narrow.empty() && narrow.empty() && !slow_types().empty()) {
    Names alike(variant.styles.size(),
                fmt::format("plain {} was no faster", join(slow_types(), " or ")));
    return alike;
  }
  Names reasons;
  for (std::size_t at = 0; at < variant.styles.size(); ++at) {
    const bool barred = !narrow.empty() && !space_.regions[at].narrow_styles.contains(narrow);
    reasons.push_back((barred ? "none of its layers takes " + narrow + "; " : "") +
                      reason_at(at, variant, space_.styles_for(at, narrow), narrow, effects));
  }
  return reasons;
}

}  // namespace trtdyno::tuning
