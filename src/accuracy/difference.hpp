#pragma once

#include "graph/onnx_model.hpp"
#include "trtdyno/result/check.hpp"

namespace trtdyno::accuracy {

struct Limits {
  double max_relative_error = 0;
  double min_cosine = 0;
};

/// From the most exact to the least.
enum class Arithmetic { fp32, tf32, fp16, bf16, eight_bit };

std::string_view to_string(Arithmetic arithmetic);
/// The least exact that the model itself asks for; never TF32.
Arithmetic arithmetic_in(const graph::OnnxModel& model);
/// What right results in that arithmetic stay within.
Limits limits_for(Arithmetic arithmetic);

/// How the tensor `name` differs from its reference, over all iterations: as a whole and then, if
/// the ranges of its channels differ widely, for each group of channels.
std::vector<Difference> compare_tensor(const std::string& name,
                                       const std::vector<TensorMap>& actual,
                                       const std::vector<TensorMap>& reference,
                                       const Limits& limits);

inline bool is_mismatch(const Difference& difference) { return !difference.problem.empty(); }

}  // namespace trtdyno::accuracy
