#pragma once

#include "prepare/calibrator.hpp"

namespace trtdyno::prepare {

/// The options with "best" replaced by the fastest precision that the backend and its GPU support,
/// and whose outputs match FP32's. Each one's outcome is noted.
/// If the simplified graph wins, `calibrator` becomes that graph's.
Options choose_best(std::shared_ptr<Calibrator>& calibrator, const Options& options,
                    const Reporter& reporter);

}  // namespace trtdyno::prepare
