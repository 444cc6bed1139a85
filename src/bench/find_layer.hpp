#pragma once

#include "bench/check_side.hpp"

namespace trtdyno::benching {

/// Two ONNX models that were seen to disagree.
struct Mismatch {
  const Side& subject;
  const Side& reference;
  const Iterations& inputs;
  accuracy::Limits limits;
  Difference output;
};

/// Rebuilds both sides with a few more outputs at a time. Warns where the answer is in doubt.
std::optional<WrongLayer> find_layer(const Mismatch& mismatch, const Reporter& reporter);

}  // namespace trtdyno::benching
