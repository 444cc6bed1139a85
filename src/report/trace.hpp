#pragma once

#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// The timings and the layers in Chrome's trace format, which Perfetto opens. A result keeps
/// durations and not moments, so they are laid end to end.
std::string to_trace(const Report& report);

}  // namespace trtdyno::report
