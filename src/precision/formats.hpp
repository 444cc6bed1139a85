#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/onnx_model.hpp"

namespace trtdyno::precision {

/// From the most exact to the least.
enum class Arithmetic { fp32, tf32, fp16, bf16, eight_bit, four_bit };

std::string_view to_string(Arithmetic arithmetic);

/// A type that `--precision` can name.
struct NumberFormat {
  enum class Kind {
    full,
    half,       ///< Nodes compute in it, between casts.
    quantised,  ///< Layers read it through Q/DQ, with calibrated scales.
    blocks,     ///< Only weights have it, with a scale for each block.
  };

  std::string_view name;
  DType dtype;
  Kind kind;
  Arithmetic arithmetic;
  /// The largest finite value or, if it is quantised, the largest level.
  double largest;
  /// The first in which Cast, or else Q/DQ with a scale for each channel, take it.
  int opset = 0;
  /// The first GPUs with tensor cores for it.
  double compute_capability = 0;
  /// TensorRT has it only in releases with strong typing.
  bool needs_strong_typing = false;
  /// The default of `--calib-method`.
  std::string_view calibration_method;

  bool is_half() const { return kind == Kind::half; }
  bool is_quantised() const { return kind == Kind::quantised; }
  bool is_in_blocks() const { return kind == Kind::blocks; }
};

/// From the most exact.
std::span<const NumberFormat> number_formats();
/// Null if there is none. A format goes by its own name and by its type's.
const NumberFormat* find_format(std::string_view name);
const NumberFormat* find_format(DType dtype);

/// The formats in "fp16+int8"; none in "" or "best". Rejects any other word.
std::vector<const NumberFormat*> parse_formats(const std::string& precision);
/// Whether it needs ranges.
bool is_quantised(const std::string& precision);

/// What computing in a type of this name implies, as a format, a model or an engine names it.
Arithmetic arithmetic_of(std::string_view type);
/// The least exact that the model itself asks for; never TF32.
Arithmetic arithmetic_in(const graph::OnnxModel& model);

/// The range of every quantised value in a model that is only timed.
inline constexpr double kInventedRange = 4;

}  // namespace trtdyno::precision
