#pragma once

#include "core/reporter.hpp"
#include "trtdyno/engine.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/result/serving.hpp"
#include "trtdyno/triton.hpp"

namespace trtdyno::operations {

/// Times paced batches of each size up to `serving.max_batch_size`, on one instance and on two, and
/// sets the batching that takes the most requests within the limit. Its capacity is 0 if none holds
/// it.
void choose_batching(const Engine& engine, const TensorMap& sample, const TritonOptions& options,
                     Serving& serving, const Reporter& reporter);

}  // namespace trtdyno::operations
