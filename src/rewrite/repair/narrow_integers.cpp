
#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "graph/operator_kinds.hpp"
#include "rewrite/folding.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {

// TensorRT casts uint8 to and from floats at a network's ends, and has no other use for it, nor any
// for 16-bit integers. FP32 holds them all exactly.
namespace {

using Proto = onnx::TensorProto;

bool is_narrow(int type) {
  return type == Proto::UINT8 || type == Proto::INT16 || type == Proto::UINT16;
}

/// As an integer of `type` wraps round.
std::string wrapped(Rewriter& next, const std::string& value, int type) {
  const double count = type == Proto::UINT8 ? 256 : 65536;
  const std::string raised =
      type == Proto::INT16 ? with_number(next, "Add", value, count / 2) : value;
  const std::string turns = next.add("Floor", {with_number(next, "Div", raised, count)});
  return next.add("Sub", {value, with_number(next, "Mul", turns, count)});
}

class Widener {
 public:
  void operator()(const Node& node, Rewriter& next) {
    const auto has_narrow = [&](const std::string& value) {
      return is_narrow(next.type_of(value));
    };
    if (std::ranges::none_of(node.input(), has_narrow)) return;
    const bool from_outside =
        next.producer(node.input(0)) == nullptr && next.constant(node.input(0)) == nullptr;
    const int made = next.type_of(node.output(0));
    if (is_op(&node, {"Cast"}) &&
        (is_narrow(made) || (from_outside && (made == Proto::FLOAT || made == Proto::FLOAT16))))
      return;
    const bool may_wrap =
        is_op(&node, {"Add", "Sub", "Neg"}) || (is_op(&node, {"Mul"}) && made == Proto::UINT8);
    if (!may_wrap && !graph::is_movement(&node) && !(graph::is_size(&node) && !from_outside) &&
        !is_op(&node, {"ArgMax", "ArgMin", "Clip", "DepthToSpace", "Equal", "Greater",
                       "GreaterOrEqual", "Less", "LessOrEqual", "Max", "MaxPool", "Min", "NonZero",
                       "ReduceMax", "ReduceMin", "SpaceToDepth"}))
      return;
    Names inputs(node.input().begin(), node.input().end());
    for (std::string& input : inputs) {
      if (!has_narrow(input)) continue;
      input = in_floats(input, next);
      if (input.empty()) return;
    }
    const Names outputs =
        next.add_several(node.op_type(), inputs, attributes_but(node), node.output_size());
    for (int place = 0; place < node.output_size(); ++place) {
      const int type = next.type_of(node.output(place));
      std::string value = outputs[static_cast<std::size_t>(place)];
      if (is_narrow(type)) {
        if (may_wrap) value = wrapped(next, value, type);
        exact_->insert(value);
        value = cast_to(next, value, type);
      }
      next.forward(node.output(place), value);
    }
  }

 private:
  /// Empty if it comes from a node that stays narrow.
  std::string in_floats(const std::string& value, Rewriter& next) {
    const Node* const source = next.producer(value);
    if (source == nullptr) {
      const std::optional<Tensor> known = next.value_of(value);
      return known ? next.add_constant(cast(*known, DType::float32))
                   : cast_to(next, value, Proto::FLOAT);
    }
    if (is_op(source, {"Identity"})) return in_floats(source->input(0), next);
    if (!is_op(source, {"Cast"})) return "";
    const std::string& before = source->input(0);
    if (exact_->contains(before)) return before;
    const int type = next.type_of(before);
    if (type == Proto::BOOL) return cast_to(next, before, Proto::FLOAT);
    const std::string whole =
        is_narrow(type) ? in_floats(before, next) : cast_to(next, before, Proto::INT32);
    return whole.empty() ? ""
                         : wrapped(next, cast_to(next, whole, Proto::FLOAT), next.type_of(value));
  }

  /// Floats that hold only values of the narrow type that they are cast to.
  std::shared_ptr<std::unordered_set<std::string>> exact_ =
      std::make_shared<std::unordered_set<std::string>>();
};

}  // namespace

RuleBody widen_narrow_integers() { return Widener(); }

}  // namespace trtdyno::rewrite
