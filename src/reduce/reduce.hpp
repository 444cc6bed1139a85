#pragma once

#include "reduce/cases.hpp"
#include "worker/executor.hpp"

namespace trtdyno::reduce {

struct Reduced {
  Case smallest;
  /// What it fails with.
  std::string failure;
  std::size_t nodes_before = 0;
  std::size_t nodes = 0;
  std::size_t builds = 0;
};

/// Shrinks a model whose build fails, or whose check ends in a mismatch, as `parameters` ask.
/// Rejects one that does not fail so.
Reduced reduce(const Model& model, const worker::Parameters& parameters, worker::Executor& worker);

}  // namespace trtdyno::reduce
