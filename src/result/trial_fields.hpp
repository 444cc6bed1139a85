#pragma once

#include "result/fields.hpp"

// As results and journals both hold them.
namespace trtdyno {

TRTDYNO_FIELDS(Loss, value, interval, top1_agreement, rms_error, within_budget)
TRTDYNO_FIELDS(Trial, name, error, baseline, speedup, speedup_interval, latency_ms, loss, wall_s)

}  // namespace trtdyno
