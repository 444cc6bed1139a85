#pragma once

#include "prepare/calibrator.hpp"

namespace trtdyno::prepare {

/// The options with "best" replaced by the fastest precision that the backend and its GPU support,
/// and whose outputs match FP32's. Each one's outcome is noted.
Options choose_best(const std::shared_ptr<Calibrator>& calibrator, const Options& options,
                    const Reporter& reporter);

}  // namespace trtdyno::prepare
