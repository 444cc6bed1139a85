#pragma once

#include "rewrite/rewriter.hpp"

namespace trtdyno::rewrite {

// Each rule keeps the outputs, but for the order in which floats are rounded.

// idle_nodes.cpp
/// One that gives its operand back, such as a Cast to its own type.
void remove_idle_node(const Node& node, Rewriter& next);
// common_values.cpp
/// Nodes that compute the same, and those that give the same extents in other ways.
std::function<void(const Node&, Rewriter&)> share_common_values();
// shape_arithmetic.cpp
void simplify_shape_arithmetic(const Node& node, Rewriter& next);
// layouts.cpp
void merge_layout_changes(const Node& node, Rewriter& next);
void split_instead_of_slices(const Node& node, Rewriter& next);
// space_to_depth.cpp
/// A convolution of an image's four phases, as in YOLOX's Focus, becomes one of the image itself.
void fold_space_to_depth(const Node& node, Rewriter& next);
// frozen_norms.cpp
/// A Mul or an Add by a number for each channel, as PyTorch's FrozenBatchNorm2d is exported, goes
/// into the convolution before it. TensorRT does that itself, but only after Q/DQ have been placed.
void fold_frozen_norm(const Node& node, Rewriter& next);
// fusion.cpp
void fuse_spelled_operator(const Node& node, Rewriter& next);

/// A Reshape's operand, with 0 and -1, for `value` to get these extents. Nothing if no constant can
/// say that.
std::optional<Shape> constant_shape_for(const Rewriter& next, const std::string& value,
                                        Shape extents);

}  // namespace trtdyno::rewrite
