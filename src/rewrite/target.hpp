#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/text.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno::rewrite {

/// What a parser may lack, besides whole operators.
enum class Feature {
  plugins,
  local_functions,
  shape_slices,      ///< Shape's `start` and `end`. Without it, they are ignored.
  upper_by_default,  ///< Trilu with no `upper`. Without it, the lower triangle is taken.
  trilu_of_any_rank,
  scatter_reductions,   ///< Without it, `reduction` is ignored.
  new_sampling_modes,   ///< GridSample's "linear" and "cubic". Without it, the nearest is taken.
  activations_in_bf16,  ///< HardSwish, Mish and GRU.
  channel_group_norms,  ///< GroupNormalization with a scale for each channel.
  antialiasing,
  int8_convolutions,
  gains_before_qdq,  ///< Without it, the builder fails as it merges a Mul for each channel into a
                     ///< Q.
  half_attention_beside_int8,  ///< Without it, all but the INT8 products of a transformer is FP32.
  empty_shapes,                ///< Of ConstantOfShape, after a layer with absent weights.
  batched_constants,           ///< Without it, attention mixes up the rows of one that has a batch.
  strong_typing,
  typed_constants,  ///< Without it, Gemm's alpha and beta and a missing recurrent state are FP32.
  native_instance_norms  ///< Without it, InstanceNormalization is a stock plugin.
};

/// What one TensorRT release takes. Rules ask this, and never test a version.
class Target {
 public:
  /// From "tensorrt-8.5" or "tensorrt-rtx-1.6". With no version, the family's newest. Rejects any
  /// other name.
  explicit Target(std::string_view name);

  std::string title() const;
  /// A later release may take what the table's last does not, so nothing is refused for it.
  bool is_known() const;
  std::int64_t newest_opset() const;
  bool has(Feature feature) const;
  /// Of ONNX's own operators.
  bool has_operator(std::string_view op_type) const;
  /// The first release of its family that has it, as a title; empty if none.
  std::string first_with(std::string_view op_type) const;
  std::string first_with(Feature feature) const;
  bool needs_constant(std::string_view op_type, int operand) const;

  /// The first release of each family that has something, as 100 × major + minor.
  struct Since {
    int classic;
    int rtx;
  };

 private:
  int first(const Since& since) const { return rtx_ ? since.rtx : since.classic; }
  std::string title_of(int release) const;

  bool rtx_ = false;
  int release_ = 0;
};

}  // namespace trtdyno::rewrite
