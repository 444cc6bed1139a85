#pragma once

#include <memory>

#include "runtime/session.hpp"

namespace trtdyno::runtime {

/// Gives `session` the next of `inputs` before each inference, outside its timestamps.
std::unique_ptr<Session> alternating(std::unique_ptr<Session> session,
                                     std::shared_ptr<const std::vector<TensorMap>> inputs);

}  // namespace trtdyno::runtime
