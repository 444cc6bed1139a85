#pragma once

#include <cstdint>

#include "core/signature.hpp"

namespace trtdyno::data {

/// Contents that suit the input's type and use. They depend on the seed and the input's name
/// alone, and are the same on every machine.
Tensor generate_input(const Port& input, const Shape& shape, std::uint64_t seed);

}  // namespace trtdyno::data
