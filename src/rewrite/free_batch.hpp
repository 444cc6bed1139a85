#pragma once

#include "rewrite/rewrite.hpp"

namespace trtdyno::rewrite {

/// Makes a first extent of `batch` free, in the inputs and outputs and in the constants that seem
/// to hold it. That is a guess, which only the outputs can prove.
graph::Graph free_batch(graph::Graph graph, std::int64_t batch, Evaluator& evaluator);

}  // namespace trtdyno::rewrite
