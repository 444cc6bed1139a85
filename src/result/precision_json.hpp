#pragma once

#include "core/json.hpp"
#include "trtdyno/result/precision.hpp"

// As results and manifests both hold it.
namespace trtdyno::result {

Json encode(const Precision& precision);

}  // namespace trtdyno::result
