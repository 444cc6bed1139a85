#pragma once

#include <span>

#include "data/images/taps.hpp"

namespace trtdyno::data {

/// The two passes of a resize. Every set of them gives the same bytes.
struct ResizeKernels {
  /// Resizes one row, from the pixel `taps.read.start`. It may read one pixel past the last.
  void (*across)(const std::uint8_t* row, const Taps& taps, std::uint8_t* out);
  /// Blends rows that lie `stride` bytes apart.
  void (*down)(const std::uint8_t* rows, std::size_t stride, std::span<const std::int32_t> weights,
               std::span<std::uint8_t> out);
};

/// Plain loops, which the compiler vectorises for the baseline: SSE2 or NEON.
ResizeKernels portable_kernels();
/// The fastest that this CPU runs.
ResizeKernels best_kernels();

}  // namespace trtdyno::data
