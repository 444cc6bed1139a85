#pragma once

#include "operations/check_side.hpp"

namespace trtdyno::operations {

/// Two ONNX models that were seen to disagree.
struct Mismatch {
  const Side& subject;
  const Side& reference;
  /// The batch on which they differ most.
  Batches inputs;
  tasks::Limits limits;
  Difference output;
  /// The subject as it was loaded, and what its conversion learnt.
  Engine engine;
  std::shared_ptr<prepare::Calibrator> calibrator;
};

/// Rebuilds both sides with a few more outputs at a time. Warns where the answer is in doubt.
std::optional<WrongLayer> find_layer(const Mismatch& mismatch, const Reporter& reporter);

}  // namespace trtdyno::operations
