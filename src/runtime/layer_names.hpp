#pragma once

#include <functional>

#include "core/text.hpp"

namespace trtdyno::runtime {

using IsKnown = std::function<bool(const std::string&)>;

/// The known nodes that one of TensorRT's layers is named for, which is all that 8.5 tells of
/// them. Fused names look like "a + b", "a || b" and "PWN(PWN(a), b)".
Names nodes_in_name(std::string name, const IsKnown& is_known);

/// The longest start of a kernel's name that is known, or else nothing. "a_nchwc",
/// "a/MatMulAddFusion", "fused a" and "a_myl0_3" all stand for "a".
std::string stem_of(std::string name, const IsKnown& is_known);

}  // namespace trtdyno::runtime
