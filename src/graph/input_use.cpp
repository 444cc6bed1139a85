#include "graph/input_use.hpp"

#include <map>
#include <set>

#include "core/dtype.hpp"
#include "graph/dependence.hpp"
#include "graph/operator_kinds.hpp"
#include "graph/shape_table.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

/// Which operands of an operator play a part, by the operator's type.
using Operands = std::map<std::string, std::set<int>, std::less<>>;
constexpr int kAny = -1;

bool listed(const Operands& table, const onnx::NodeProto& node, int operand) {
  const auto found = table.find(node.op_type());
  return found != table.end() && (found->second.contains(operand) || found->second.contains(kAny));
}

/// The operand's values reach the outputs unchanged, though perhaps moved or in part.
bool passes_values(const onnx::NodeProto& node, int operand) {
  static const Operands table{{"Cast", {0}},           {"CastLike", {0}}, {"Concat", {kAny}},
                              {"Expand", {0}},         {"Flatten", {0}},  {"Gather", {0}},
                              {"GatherElements", {0}}, {"GatherND", {0}}, {"Identity", {0}},
                              {"Reshape", {0}},        {"Slice", {0}},    {"Split", {0}},
                              {"Squeeze", {0}},        {"Tile", {0}},     {"Transpose", {0}},
                              {"Unsqueeze", {0}},      {"Where", {1, 2}}};
  return listed(table, node, operand);
}

bool needs_positive(const onnx::NodeProto& node, int operand) {
  static const Operands table{
      {"Div", {1}}, {"Log", {0}}, {"Mod", {1}}, {"Reciprocal", {0}}, {"Sqrt", {0}}};
  return listed(table, node, operand);
}

bool takes_indices(const onnx::NodeProto& node, int operand) {
  static const Operands table{{"Gather", {1}},  {"GatherElements", {1}},  {"GatherND", {1}},
                              {"Scatter", {1}}, {"ScatterElements", {1}}, {"ScatterND", {1}}};
  return listed(table, node, operand);
}

std::int64_t axis_of(const onnx::NodeProto& node) {
  for (const auto& attribute : node.attribute()) {
    if (attribute.name() == "axis") return attribute.i();
  }
  return 0;
}

/// The rows that `node` may index; 1 where that is unknown, since index 0 is always valid.
std::int64_t rows_indexed(const onnx::NodeProto& node, const Shape& table) {
  if (table.empty()) return 1;
  if (node.op_type().ends_with("ND")) return std::max<std::int64_t>(1, std::ranges::min(table));
  const std::int64_t axis = axis_of(node) + (axis_of(node) < 0 ? std::ssize(table) : 0);
  if (axis < 0 || axis >= std::ssize(table)) return 1;
  return std::max<std::int64_t>(1, table[static_cast<std::size_t>(axis)]);
}

class Tracer {
 public:
  explicit Tracer(const onnx::ModelProto& model) : shapes_(model) {
    for (const auto& function : model.functions()) functions_[function.name()] = &function;
    for_each_node(model, [&](const onnx::NodeProto& node, bool) {
      for (int operand = 0; operand < node.input_size(); ++operand) {
        readers_[node.input(operand)].emplace_back(&node, operand);
      }
    });
  }

  InputUse trace(const Port& input) {
    InputUse use;
    follow(input.name, false,
           [&](const onnx::NodeProto& node, int operand) { record(use, node, operand); });
    if (input.shape.size() <= 1) {
      follow(input.name, true, [&](const onnx::NodeProto& node, int operand) {
        use.sets_shapes |= sets_shapes(node, operand);
      });
    }
    return use;
  }

 private:
  /// Visits each operand that `source`'s values reach.
  template <class Visit>
  void follow(const std::string& source, bool through_arithmetic, Visit visit) {
    std::set<std::string> seen{"", source};
    for (Names open{source}; !open.empty();) {
      const std::string value = std::move(open.back());
      open.pop_back();
      for (const auto& [node, operand] : readers_[value]) {
        visit(*node, operand);
        for (std::string& next : carriers(*node, operand, through_arithmetic)) {
          if (seen.insert(next).second) open.push_back(std::move(next));
        }
      }
    }
  }

  void record(InputUse& use, const onnx::NodeProto& node, int operand) {
    use.sets_shapes |= sets_shapes(node, operand);
    use.positive |= needs_positive(node, operand);
    if (takes_indices(node, operand)) {
      const std::int64_t rows = rows_indexed(node, shapes_.shape_of(node.input(0)));
      use.index_limit = std::min(rows, use.index_limit.value_or(rows));
    }
  }

  /// The names under which the operand's values go on.
  Names carriers(const onnx::NodeProto& node, int operand, bool through_arithmetic) const {
    const auto called = functions_.find(node.op_type());
    if (called != functions_.end() && operand < called->second->input_size()) {
      return {called->second->input(operand)};
    }
    if (!passes_values(node, operand) && !(through_arithmetic && is_arithmetic(&node))) return {};
    return {node.output().begin(), node.output().end()};
  }

  ShapeTable shapes_;
  std::map<std::string, const onnx::FunctionProto*> functions_;
  std::map<std::string, std::vector<std::pair<const onnx::NodeProto*, int>>> readers_;
};

}  // namespace

void trace_input_use(const onnx::ModelProto& model, std::vector<Port>& inputs) {
  Tracer tracer(model);
  const NodeByValue driven = nodes_driven_by_values(model);
  for (Port& input : inputs) {
    input.use = tracer.trace(input);
    if (driven.contains(input.name)) input.use.drives = driven.at(input.name);
  }
}

}  // namespace trtdyno::graph
