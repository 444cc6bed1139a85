#pragma once

#include "core/json.hpp"
#include "trtdyno/result.hpp"

// As results and manifests both hold it.
namespace trtdyno::result {

Json encode(const Precision& precision);

}  // namespace trtdyno::result
