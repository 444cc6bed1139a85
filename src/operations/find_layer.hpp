#pragma once

#include "operations/check_side.hpp"

namespace trtdyno::operations {

/// Two ONNX models that were seen to disagree.
struct Mismatch {
  const Side& subject;
  const Side& reference;
  const Batches& inputs;
  tasks::Limits limits;
  Difference output;
  /// So any FP32 value of the subject may really be in FP16.
  bool builder_chose_fp16 = false;
};

/// Rebuilds both sides with a few more outputs at a time. Warns where the answer is in doubt.
std::optional<WrongLayer> find_layer(const Mismatch& mismatch, const Reporter& reporter);

}  // namespace trtdyno::operations
