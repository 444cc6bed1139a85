#pragma once

#include "graph/graph_index.hpp"

namespace trtdyno::graph {

/// Passes values on as they are.
inline bool is_movement(const Node* node) {
  return is_op(node, {"Cast", "Concat", "Expand", "Flatten", "Gather", "GatherElements", "GatherND",
                      "Identity", "Reshape", "Slice", "Split", "Squeeze", "Tile", "Transpose",
                      "Trilu", "Unsqueeze", "Where", "ScatterND", "Pad"});
}

/// Computes each element from the operands' at its place, and does not bound it.
inline bool is_arithmetic(const Node* node) {
  return is_op(node, {"Abs", "Add", "Ceil", "Clip", "Div", "Exp", "Floor", "Log", "Max", "Min",
                      "Mod", "Mul", "Neg", "Pow", "Reciprocal", "Round", "Sqrt", "Sub", "Sum"});
}

inline bool is_norm(const Node* node) {
  return is_op(node, {"LayerNormalization", "InstanceNormalization", "GroupNormalization",
                      "RMSNormalization", "LpNormalization", "MeanVarianceNormalization"});
}

inline bool is_sum(const Node* node) {
  return is_op(node, {"ReduceSum", "ReduceMean", "ReduceSumSquare", "ReduceL1", "ReduceL2",
                      "ReduceProd", "ReduceLogSum", "ReduceLogSumExp", "CumSum"});
}

/// Reads only its operand's shape.
inline bool is_size(const Node* node) { return is_op(node, {"Shape", "Size"}); }

/// Whether the operand's values decide the shape of the result, or a number of steps.
bool sets_shapes(const Node& node, int operand);

}  // namespace trtdyno::graph
