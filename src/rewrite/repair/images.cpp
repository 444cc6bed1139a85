
#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "rewrite/folding.hpp"
#include "rewrite/repair/rules.hpp"
#include "rewrite/spelling.hpp"
#include "trtdyno/error.hpp"

namespace trtdyno::rewrite {
namespace {

/// The matrix has the square of it.
constexpr std::int64_t kLongestResized = 8192;

/// What a Resize does along one axis is linear, so its matrix is what it makes of the identity.
/// `request` is that axis's size or scale.
std::optional<std::string> resizing_matrix(const Node& node, std::int64_t from, double request,
                                           Rewriter& next) {
  const bool by_size = !operand(node, 3).empty();
  Tensor identity(dtype_from_onnx(next.type_of(node.input(0))).value_or(DType{}),
                  {1, 1, from, from});
  for (std::int64_t at = 0; at < from; ++at)
    identity.set(static_cast<std::size_t>(at * (from + 1)), 1);
  Tensor asked(by_size ? DType::int64 : DType::float32, {4});
  for (std::size_t axis = 0; axis < 3; ++axis)
    asked.set(axis, by_size ? static_cast<double>(identity.shape()[axis]) : 1);
  asked.set(3, request);
  Node probe =
      graph::make_node("Resize", {node.input(0), "", by_size ? "" : node.input(2)}, node.output(0));
  if (by_size) probe.add_input(node.input(3));
  for (const auto& one : attributes_but(node, {"axes"})) *probe.add_attribute() = one;
  const Evaluator::Kernel kernel = next.kernel_for(probe);
  if (!kernel) return std::nullopt;
  try {
    const Tensor made = kernel({identity, asked}).front();
    return next.add_constant({made.dtype(), {from, made.shape().back()}, made.bytes()});
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string multiply_along(Rewriter& next, const std::string& value, const std::string& matrix,
                           std::size_t axis, std::size_t rank) {
  if (axis + 1 == rank) return next.add("MatMul", {value, matrix});
  if (axis + 2 == rank) return next.add("MatMul", {add_folded(next, "Transpose", {matrix}), value});
  Shape order = axes_up_to(rank);
  std::swap(order[axis], order.back());
  return transpose(next, next.add("MatMul", {transpose(next, value, order), matrix}), order);
}

}  // namespace

void resize_by_products(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"Resize"}) || int_attribute(node, "antialias", 0) == 0 ||
      next.target().has(Feature::antialiasing) ||
      text_of(node, "keep_aspect_ratio_policy", "stretch") != "stretch" ||
      text_of(node, "coordinate_transformation_mode", "") == "tf_crop_and_resize")
    return;
  const Shape before = next.extents_of(operand(node, 0)).value_or(Shape());
  const Shape axes = list_of(node, "axes", axes_up_to(before.size()));
  const std::optional<Shape> sizes = next.symbolic_of(operand(node, 3));
  const std::optional<Tensor> scales =
      operand(node, 3).empty() ? next.value_of(operand(node, 2)) : std::nullopt;
  if (before.empty() ||
      (sizes ? sizes->size() : scales.value_or(tensor_of({})).size()) != axes.size())
    return;
  std::string value = node.input(0);
  for (std::size_t place = 0; place < axes.size(); ++place) {
    const auto axis = static_cast<std::size_t>(axes[place] + std::ssize(before)) % before.size();
    const double request =
        scales ? scales->get(place) : static_cast<double>(sizes.value_or(axes)[place]);
    if (sizes ? (*sizes)[place] == before[axis] : request == 1) continue;
    if (before[axis] > kLongestResized || request > kLongestResized) return;
    const std::optional<std::string> matrix = resizing_matrix(node, before[axis], request, next);
    if (!matrix) return;
    value = multiply_along(next, value, *matrix, axis, before.size());
  }
  next.forward(node.output(0), value);
}

/// Each place in a block is a channel, whose one-hot kernel puts it there.
void col2im_by_convolution(const Node& node, Rewriter& next) {
  if (!is_op(&node, {"Col2Im"}) || !is_lacking(node, next)) return;
  const Shape shape = next.shape_of(operand(node, 0)).value_or(Shape());
  const Shape image = next.integers_of(operand(node, 1)).value_or(Shape());
  const Shape block = next.integers_of(operand(node, 2)).value_or(Shape());
  const Shape strides = list_of(node, "strides", Shape(image.size(), 1));
  const Shape dilations = list_of(node, "dilations", Shape(image.size(), 1));
  const Shape pads = list_of(node, "pads", Shape(2 * image.size()));
  if (shape.size() != 3 || shape[1] < 1 || image.empty() || block.size() != image.size() ||
      strides.size() != image.size() || dilations.size() != image.size() ||
      pads.size() != 2 * image.size() || std::ranges::min(strides) < 1 ||
      std::ranges::min(block) < 1)
    return;
  Shape grid{0, shape[1]};
  Shape kernels{shape[1], 1};
  Shape rest;
  for (std::size_t axis = 0; axis < image.size(); ++axis) {
    const std::int64_t room = image[axis] + pads[axis] + pads[axis + image.size()] -
                              dilations[axis] * (block[axis] - 1) - 1;
    grid.push_back(room / strides[axis] + 1);
    rest.push_back(room % strides[axis]);
    kernels.push_back(block[axis]);
  }
  const std::size_t places = element_count(block);
  Tensor weights(dtype_from_onnx(next.type_of(node.input(0))).value_or(DType{}), kernels);
  for (std::size_t channel = 0; channel * places < weights.size(); ++channel)
    weights.set(channel * places + channel % places, 1);
  next.finish("ConvTranspose",
              {reshape(next, node.input(0), grid), next.add_constant(std::move(weights))},
              {attribute("group", shape[1] / static_cast<std::int64_t>(places)),
               attribute("kernel_shape", block), attribute("strides", strides),
               attribute("dilations", dilations), attribute("pads", pads),
               attribute("output_padding", rest)});
}

}  // namespace trtdyno::rewrite
