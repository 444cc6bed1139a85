#include "graph/operator_kinds.hpp"

#include <map>
#include <set>
#include <string>

namespace trtdyno::graph {

bool sets_shapes(const Node& node, int operand) {
  static const std::map<std::string, std::set<int>> operands{{"ConstantOfShape", {0}},
                                                             {"Expand", {1}},
                                                             {"GRU", {4}},
                                                             {"LSTM", {4}},
                                                             {"Loop", {0}},
                                                             {"OneHot", {1}},
                                                             {"Pad", {1, 3}},
                                                             {"RNN", {4}},
                                                             {"Range", {0, 1, 2}},
                                                             {"Reshape", {1}},
                                                             {"Resize", {1, 2, 3}},
                                                             {"Slice", {1, 2, 3, 4}},
                                                             {"Split", {1}},
                                                             {"Squeeze", {1}},
                                                             {"Tile", {1}},
                                                             {"TopK", {1}},
                                                             {"Unsqueeze", {1}},
                                                             {"Upsample", {1}}};
  const auto found = operands.find(node.op_type());
  return (found != operands.end() && found->second.contains(operand)) ||
         (node.op_type().starts_with("Reduce") && operand == 1);
}

}  // namespace trtdyno::graph
