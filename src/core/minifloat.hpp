#pragma once

#include <cstdint>

#include "trtdyno/tensor.hpp"

// Floating-point types narrower than 32 bits, as bit patterns.
namespace trtdyno {

double decode_minifloat(DType dtype, std::uint32_t bits);

/// Rounds to nearest, ties to even. A type with no infinity saturates.
std::uint32_t encode_minifloat(DType dtype, double value);

}  // namespace trtdyno
