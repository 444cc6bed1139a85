#pragma once

#include "prepare/calibrator.hpp"

namespace trtdyno::prepare {

/// Sets a rewritten model against the user's own file. Throws CheckFailed for a mismatch, and
/// rejects a change of the arithmetic that cannot be checked.
void check_rewritten(Calibrator& calibrator, const Model& rewritten, const Reporter& reporter);

/// Warns of those that make the model another than the user may expect.
void warn_of_rewrites(const std::vector<Rewrite>& rewrites, const Reporter& reporter);

}  // namespace trtdyno::prepare
