#include <onnx/defs/schema.h>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "graph/onnx_model.hpp"
#include "graph/traversal.hpp"
#include "rewrite/repair/rules.hpp"

namespace trtdyno::rewrite {
namespace {

constexpr const char* kFixShapes = "fix the inputs' shapes with --shape";

std::string or_release(const std::string& remedy, const std::string& release) {
  return release.empty() ? remedy : fmt::format("{}, or use {} or later", remedy, release);
}

std::string why_lacking(const Node& node, const Rewriter& next) {
  const Target& target = next.target();
  if (!graph::is_standard_operator({"", node.op_type()})) {
    if (!target.has(Feature::plugins))
      return "it needs a plugin, and this parser takes none; use --backend tensorrt with --plugin";
    const auto& plugins = next.aim().plugins;
    return plugins && !plugins->contains(node.op_type()) && !node.op_type().starts_with("TRT_") &&
                   !node.op_type().ends_with("Scaler")
               ? "it needs a plugin; load it with --plugin or --dynamic-plugin"
               : "";
  }
  if (target.has_operator(node.op_type()) || !is_lacking(node, next)) return "";
  if (contains(node.op_type(), "Sequence"))
    return fmt::format("a sequence must have a known length, and be read at constant places; {}",
                       kFixShapes);
  if (node.op_type() == "NonZero")
    return "this release has no such operator; use --backend tensorrt, or select by TopK";
  const std::string release = target.first_with(node.op_type());
  return "this release has no such operator; export the model without it, or use " +
         (release.empty() ? "--backend ort-cuda" : release);
}

std::string why_misread(const Node& node, const Rewriter& next) {
  const Target& target = next.target();
  if (is_op(&node, {"Resize"}) && int_attribute(node, "antialias", 0) != 0 &&
      !target.has(Feature::antialiasing))
    return fmt::format("it can antialias only between fixed sizes; {}", kFixShapes);
  if (is_op(&node, {"ScatterElements", "ScatterND"}) &&
      text_of(node, "reduction", "none") != "none" && !target.has(Feature::scatter_reductions))
    return or_release("its reduction would be ignored; export the model without it",
                      target.first_with(Feature::scatter_reductions));
  if (is_op(&node, {"GridSample"}) && text_of(node, "mode", "") == "cubic" &&
      !target.has(Feature::new_sampling_modes))
    return "it would sample the nearest instead; export the model with opset 19 or less";
  if (is_op(&node, {"QuantizeLinear", "DequantizeLinear"}) &&
      next.type_of(node.op_type() == "QuantizeLinear" ? node.output(0) : operand(node, 0)) ==
          onnx::TensorProto::UINT8)
    return "its uint8 would be read as int8; quantise the float model with --precision int8";
  if (is_op(&node, {"Squeeze"}) && operand(node, 1).empty() &&
      find_attribute(node, "axes") == nullptr &&
      holds(next.shape_of(operand(node, 0)).value_or(Shape()), -1))
    return fmt::format(
        "it has no axes, and a free dimension may be 1; raise the profile's minimum, or {}",
        kFixShapes);
  return "";
}

std::string why_not_in_opset(const Node& node, const Rewriter& next) {
  if (next.opset() < next.target().newest_opset() || !graph::plain_domain(node.domain()).empty() ||
      !graph::is_standard_operator({"", node.op_type()}))
    return "";
  const auto* const schema =
      onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(next.opset()));
  const auto* const newest = onnx::OpSchemaRegistry::Schema(node.op_type());
  const bool is_newer =
      schema == nullptr
          ? is_lacking(node, next)
          : node.input_size() > schema->max_input() || text_of(node, "mode", "") == "wrap" ||
                text_of(node, "coordinate_transformation_mode", "") == "half_pixel_symmetric" ||
                std::ranges::any_of(node.attribute(), [&](const auto& one) {
                  return !schema->attributes().contains(one.name()) &&
                         newest->attributes().contains(one.name());
                });
  return is_newer
             ? fmt::format("opset {0} cannot say this; export the model with opset {0}, or {1}",
                           next.opset(), kFixShapes)
             : "";
}

}  // namespace

std::string find_obstacle(const Node& node, const Rewriter& next) {
  for (const auto why : {why_misread, why_lacking}) {
    if (why == why_lacking && !next.target().is_known()) continue;
    if (std::string text = why(node, next); !text.empty()) return text;
  }
  for (int place = 0; place < node.input_size() && next.target().is_known(); ++place) {
    if (next.depends_on_inputs(node.input(place)) &&
        next.target().needs_constant(node.op_type(), place))
      return fmt::format("its operand {} must be a constant; export it as one, or {}",
                         quote(node.input(place)), kFixShapes);
  }
  return why_not_in_opset(node, next);
}

}  // namespace trtdyno::rewrite
