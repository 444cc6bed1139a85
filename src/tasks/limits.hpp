#pragma once

#include <cmath>

#include "precision/formats.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::tasks {

/// docs/checking.md says how the defaults were chosen.
struct Limits {
  /// Of the worst element, over the reference's largest.
  double max_relative_error = HUGE_VAL;
  double min_cosine = -HUGE_VAL;
  /// For indices and flags.
  double differing_share = HUGE_VAL;
  std::optional<Damage> damage;
  /// Of the samples, which may pass `damage.worst`.
  double stray_share = 0;
};

/// What sound results in that arithmetic stay within.
Limits limits_for(precision::Arithmetic arithmetic);

/// On the worst element and the cosine alone. The one that is not given suits the arithmetic.
Limits element_limits(precision::Arithmetic arithmetic, std::optional<double> max_relative_error,
                      std::optional<double> min_cosine);

/// An element fails if its error passes both, as in Polygraphy.
struct Tolerance {
  double absolute = 1e-5;
  double relative = 1e-5;
};

}  // namespace trtdyno::tasks
