#pragma once

#include <vector>

#include "trtdyno/export.hpp"
#include "trtdyno/observer.hpp"
#include "trtdyno/options/compare.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno {

/// Times one model or two, layer by layer, and says where the time goes and what to try.
/// The load is serial.
TRTDYNO_API Report explain(const std::vector<Job>& jobs);

}  // namespace trtdyno
