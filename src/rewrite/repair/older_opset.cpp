#include <onnx/defs/schema.h>

#include "graph/traversal.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"

namespace trtdyno::rewrite {

// What ONNX's docs/Changelog.md lists from opset 18 on. Its own converter lowers few of these.
namespace {

Names inputs_of(const Node& node) { return {node.input().begin(), node.input().end()}; }

void reduce_by_attribute(const Node& node, Rewriter& next) {
  const std::optional<Shape> axes =
      operand(node, 1).empty() ? Shape() : next.integers_of(node.input(1));
  if (!axes || (node.input_size() == 1 && find_attribute(node, "noop_with_empty_axes") == nullptr))
    return;
  Attributes attributes = attributes_but(node, {"noop_with_empty_axes"});
  if (!axes->empty()) {
    attributes.push_back(attribute("axes", *axes));
  } else if (int_attribute(node, "noop_with_empty_axes", 0) != 0) {
    if (is_op(&node, {"ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd"}))
      next.forward(node.output(0), node.input(0));
    return;
  }
  next.finish(node.op_type(), {node.input(0)}, std::move(attributes));
}

/// The parts are rounded up, and the last has the rest.
void split_by_sizes(const Node& node, Rewriter& next) {
  const auto count = static_cast<double>(node.output_size());
  const std::string whole = next.add("Gather", {next.add("Shape", {node.input(0)}),
                                                next.integers({int_attribute(node, "axis", 0)})});
  const std::string part =
      with_number(next, "Div", with_number(next, "Add", whole, count - 1), count);
  Names sizes(static_cast<std::size_t>(node.output_size()), part);
  sizes.back() = next.add("Sub", {whole, with_number(next, "Mul", part, count - 1)});
  Node split = node;
  graph::remove_attribute(split, "num_outputs");
  split.mutable_input()->DeleteSubrange(1, split.input_size() - 1);
  split.add_input(next.add("Concat", sizes, {attribute("axis", 0)}));
  next.put(std::move(split));
}

/// `all` has a value for every axis. Those of `axes` come from `given` instead.
std::string spread_over_axes(Rewriter& next, const std::string& given, const std::string& all,
                             const Shape& axes, std::size_t rank) {
  Shape places = axes_up_to(rank);
  for (std::size_t place = 0; place < axes.size(); ++place)
    places.at(static_cast<std::size_t>(axes[place] + std::ssize(places)) % rank) =
        static_cast<std::int64_t>(rank + place);
  return next.add(
      "Gather", {next.add("Concat", {all, given}, {attribute("axis", 0)}), next.integers(places)});
}

void pad_every_axis(const Node& node, std::size_t rank, Rewriter& next) {
  std::optional<Shape> axes = next.integers_of(node.input(3));
  if (!axes) return;
  const auto count = static_cast<std::int64_t>(rank);
  for (std::size_t place = 0, given = axes->size(); place < given; ++place)
    axes->push_back(count + ((*axes)[place] = ((*axes)[place] + count) % count));
  const std::string pads =
      spread_over_axes(next, node.input(1), next.integers(Shape(2 * rank)), *axes, 2 * rank);
  next.finish("Pad", {node.input(0), pads, node.input(2)}, attributes_but(node));
}

void resize_every_axis(const Node& node, std::size_t rank, Rewriter& next) {
  const bool by_sizes = !operand(node, 3).empty();
  const Shape axes = list_of(node, "axes");
  if (axes.empty() || node.input_size() < 3 ||
      text_of(node, "coordinate_transformation_mode", "") == "tf_crop_and_resize" ||
      text_of(node, "keep_aspect_ratio_policy", "stretch") != "stretch")
    return;
  const std::string all =
      by_sizes ? next.add("Shape", {node.input(0)})
               : cast_to(next, next.integers(Shape(rank, 1)), onnx::TensorProto::FLOAT);
  Names inputs = inputs_of(node);
  std::string& given = inputs[by_sizes ? 3 : 2];
  given = spread_over_axes(next, given, all, axes, rank);
  next.finish("Resize", inputs, attributes_but(node, {"axes"}));
}

/// The attributes that the old schema lacks, and that ask for nothing new.
Names idle_attributes(const Node& node, const onnx::OpSchema& old, const onnx::OpSchema& own) {
  Names idle;
  for (const onnx::AttributeProto& one : node.attribute()) {
    if (old.attributes().contains(one.name()) || !own.attributes().contains(one.name())) continue;
    const onnx::AttributeProto& usual = own.attributes().at(one.name()).default_value;
    const bool is_usual = one.ints().empty()
                              ? usual.has_type() && one.i() == usual.i() && one.s() == usual.s()
                              : one.name() == "dilations" && std::ranges::max(one.ints()) == 1;
    if (is_usual || one.name() == "saturate") idle.push_back(one.name());
  }
  return idle;
}

}  // namespace

void write_in_older_opset(const Node& node, Rewriter& next) {
  if (next.opset() == next.source_opset() || node.input().empty() ||
      !graph::plain_domain(node.domain()).empty())
    return;
  const auto* const old =
      onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(next.opset()));
  const auto* const own =
      onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(next.source_opset()));
  if (old == nullptr || own == nullptr || old == own) return;
  const std::size_t rank = next.shape_of(node.input(0)).value_or(Shape()).size();
  if (node.op_type().starts_with("Reduce")) {
    reduce_by_attribute(node, next);
    return;
  }
  if (const Names idle = idle_attributes(node, *old, *own); !idle.empty()) {
    Node plain = node;
    for (const std::string& name : idle) graph::remove_attribute(plain, name);
    next.put(std::move(plain));
    return;
  }
  if (find_attribute(node, "num_outputs") != nullptr) {
    split_by_sizes(node, next);
    return;
  }
  if (node.op_type() == "Pad" && node.input_size() == 4 && rank > 0) {
    pad_every_axis(node, rank, next);
    return;
  }
  if (node.op_type() == "Resize" && rank > 0) {
    resize_every_axis(node, rank, next);
    return;
  }
  if (node.op_type() == "GridSample" && text_of(node, "mode", "") == "cubic") {
    Attributes attributes = attributes_but(node, {"mode"});
    attributes.push_back(text_attribute("mode", "bicubic"));
    next.finish("GridSample", inputs_of(node), std::move(attributes));
  }
}

}  // namespace trtdyno::rewrite
