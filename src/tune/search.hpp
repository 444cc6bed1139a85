#pragma once

#include <optional>

#include "tune/estimates.hpp"

namespace trtdyno::tuning {

/// A champion and two to fall back on.
inline constexpr std::size_t kMostTunedFinalists = 3;

/// Chooses what to try next. Its whole state is the finished trials, so it resumes from those.
class Search {
 public:
  Search(const Space& space, double budget, std::uint64_t seed,
         std::optional<double> min_speedup = {})
      : space_(space), budget_(budget), seed_(seed), min_speedup_(min_speedup) {}

  /// The first is FP32's, and did not fail.
  void record(Attempt attempt);
  const std::vector<Attempt>& attempts() const { return attempts_; }
  /// The best within the budget so far. For a speed-up, the most accurate that reaches it, or else
  /// the fastest.
  const Attempt& champion() const { return attempts_[champions_.back()]; }
  double speedup() const;

  /// Thompson sampling: the best variant under a draw of the estimates. Nothing once many draws
  /// promise no gain. The plain variants must have been tried.
  std::optional<Variant> propose(const std::vector<Variant>& under_way) const;

  /// The champion and up to two to fall back on, as far as they are not plain.
  std::vector<Attempt> finalists() const;
  /// Why each region of `variant` is as it is.
  Names reasons_for(const Variant& variant) const;

  /// The 8-bit types whose plain variants ran and were no faster than the usual type. One whose
  /// plain variant is partial is not among them, if its profile shows regions that gain.
  Names slow_types() const;

 private:
  Names working_types() const;
  bool replaces_champion(const Attempt& attempt) const;
  /// The fastest within the budget that does clearly less harm than `better`. May be null.
  const Attempt* fallback_for(const Attempt& better) const;
  std::optional<Variant> propose_fallback(const std::vector<Variant>& tried) const;
  std::optional<Variant> propose_faster(const std::vector<Variant>& tried) const;
  std::optional<Variant> propose_partial(const std::vector<Variant>& tried) const;
  std::optional<Variant> propose_more_accurate(const std::vector<Variant>& tried) const;
  /// Of plain FP16, or on a CPU of FP32.
  double usual_cost() const;
  double most_cost() const { return usual_cost() / min_speedup_.value_or(1); }
  double harm_allowed(std::mt19937_64& random) const;

  const Space& space_;
  double budget_;
  std::uint64_t seed_;
  std::optional<double> min_speedup_;
  std::vector<Attempt> attempts_;
  std::vector<std::size_t> champions_;
};

}  // namespace trtdyno::tuning
