#pragma once

#include <memory>

#include "runtime/session.hpp"

namespace trtdyno::runtime {

/// Gives a session whose submit() does the work, as one on the CPU does, a thread of its own, so
/// that several can run at once.
std::unique_ptr<Session> in_background(std::unique_ptr<Session> session);

}  // namespace trtdyno::runtime
