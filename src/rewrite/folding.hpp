#pragma once

#include "rewrite/rewriter.hpp"

namespace trtdyno::rewrite {

/// A constant for one output of a node whose operands are all known. A large one is computed each
/// time that it is read, so that none stays in memory. Nothing if it cannot be computed.
std::optional<std::string> folded(const Node& node, int output, Rewriter& next);

/// As Rewriter::add, but it gives a constant wherever it can, however large.
std::string add_folded(Rewriter& next, const std::string& op_type, Names inputs,
                       Attributes attributes = {});

/// Replaces a node by constants, unless they would be large, and larger than its operands.
void fold_constants(const Node& node, Rewriter& next);

}  // namespace trtdyno::rewrite
