#pragma once

#include "prepare/calibrator.hpp"

namespace trtdyno::prepare {

/// Sets a rewritten model against the user's own file.
OutputCheck check_rewritten(Calibrator& calibrator, const Model& rewritten,
                            const Reporter& reporter);

/// Throws CheckFailed for a mismatch, and rejects a change of the arithmetic that is undecided.
void require_sound_rewrite(const Model& rewritten, const Recipe& recipe, const OutputCheck& check,
                           const Reporter& reporter);

/// Warns of those that make the model another than the user may expect.
void warn_of_rewrites(const std::vector<Rewrite>& rewrites, const Reporter& reporter);

}  // namespace trtdyno::prepare
