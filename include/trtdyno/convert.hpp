#pragma once

#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno {

struct Converted {
  /// Standard ONNX.
  Model model;
  /// Its `precision` says what was done, and how the outputs compare with FP32's.
  Result result;
};

/// Rewrites an ONNX model as `options.recipe`'s precision, rewrite and target say. It needs no GPU.
/// Throws CheckFailed.
TRTDYNO_API Converted convert(const Model& model, const Options& options);

}  // namespace trtdyno
