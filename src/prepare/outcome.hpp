#pragma once

#include "core/reporter.hpp"
#include "runtime/provenance.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/recipe.hpp"

namespace trtdyno::prepare {

// What is told of a model in a lower precision.

/// With no backend and no times.
Result result_of(const Model& source, const Recipe& recipe, const Precision& precision);

runtime::Provenance provenance_of(const Model& source, const Precision& precision,
                                  const std::optional<Preprocessing>& used,
                                  const std::vector<Rewrite>& rewrites = {});

void record_check(Precision& precision, const OutputCheck& check);

/// Warns of invented ranges, and of a check that was not passed.
void warn_of_precision(const Precision& precision, const Reporter& reporter);

/// Throws CheckFailed if the result's check ended in a mismatch.
void require_no_mismatch(Result result, const Reporter& reporter);

}  // namespace trtdyno::prepare
