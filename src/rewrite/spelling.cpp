#include "rewrite/spelling.hpp"

#include <numeric>

namespace trtdyno::rewrite {

std::string reduce(Rewriter& next, const std::string& op_type, const std::string& value,
                   const Shape& axes) {
  return next.opset() >= (op_type == "ReduceSum" ? 13 : 18)
             ? next.add(op_type, {value, next.integers(axes)})
             : next.add(op_type, {value}, {attribute("axes", axes)});
}

std::string unsqueeze(Rewriter& next, const std::string& value, const Shape& axes) {
  return next.opset() >= 13 ? next.add("Unsqueeze", {value, next.integers(axes)})
                            : next.add("Unsqueeze", {value}, {attribute("axes", axes)});
}

std::string reshape(Rewriter& next, const std::string& value, const Shape& shape) {
  return next.add("Reshape", {value, next.integers(shape)});
}

std::string transpose(Rewriter& next, const std::string& value, const Shape& order) {
  return next.add("Transpose", {value}, {attribute("perm", order)});
}

std::string cast_to(Rewriter& next, const std::string& value, int type) {
  const int own = next.type_of(value);
  return own == type || own == 0 || type == 0 ? value
                                              : next.add("Cast", {value}, {attribute("to", type)});
}

std::string with_number(Rewriter& next, const std::string& op_type, const std::string& value,
                        double number) {
  return next.add(op_type, {value, next.scalar(number, value)});
}

std::string plus(Rewriter& next, const std::string& value, const std::string& term) {
  return term.empty() ? value : next.add("Add", {value, term});
}

Shape axes_up_to(std::size_t rank) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::optional<Shape> order_of(const Node& transpose, const Rewriter& next) {
  const std::optional<Shape>& extents = next.extents_of(operand(transpose, 0));
  Shape order = axes_up_to(extents.value_or(Shape()).size());
  std::ranges::reverse(order);
  order = list_of(transpose, "perm", order);
  const bool fits = extents ? extents->size() == order.size() : !order.empty();
  return fits && std::ranges::is_permutation(order, axes_up_to(order.size())) ? std::optional(order)
                                                                              : std::nullopt;
}

std::optional<double> number_in(const Rewriter& next, const std::string& value) {
  const std::optional<Tensor> known =
      next.bytes_of(value) <= sizeof(double) ? next.value_of(value) : std::nullopt;
  return known && known->size() == 1 ? std::optional(known->get(0)) : std::nullopt;
}

std::optional<Tensor> channel_numbers(const std::string& numbers, const std::string& value,
                                      const Rewriter& next) {
  const Shape whole = next.shape_of(value).value_or(Shape());
  const Shape own = next.shape_of(numbers).value_or(Shape());
  if (whole.size() < 2 || whole[1] < 2 || own.size() > whole.size() ||
      own.size() + 1 < whole.size() || own[own.size() + 1 - whole.size()] != whole[1])
    return std::nullopt;
  const std::optional<Tensor> known = next.value_of(numbers);
  if (!known || known->dtype() != DType::float32 || std::cmp_not_equal(known->size(), whole[1]))
    return std::nullopt;
  return Tensor(DType::float32, {whole[1]}, known->bytes());
}

}  // namespace trtdyno::rewrite
