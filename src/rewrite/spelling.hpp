#pragma once

#include "rewrite/rewriter.hpp"

namespace trtdyno::rewrite {

// Small operators, as the opset at hand writes them. Each returns its result's name.

/// Keeps the reduced axes, as extents of 1.
std::string reduce(Rewriter& next, const std::string& op_type, const std::string& value,
                   const Shape& axes);
std::string unsqueeze(Rewriter& next, const std::string& value, const Shape& axes);
std::string reshape(Rewriter& next, const std::string& value, const Shape& shape);
std::string transpose(Rewriter& next, const std::string& value, const Shape& order);
/// The value itself if it has that type, or either is not known.
std::string cast_to(Rewriter& next, const std::string& value, int type);
/// With a number of the value's type as the second operand.
std::string with_number(Rewriter& next, const std::string& op_type, const std::string& value,
                        double number);
/// The value itself if there is no `term`.
std::string plus(Rewriter& next, const std::string& value, const std::string& term);

/// 0, 1, 2 and so on.
Shape axes_up_to(std::size_t rank);
/// A Transpose's `perm`. Nothing if it has none and the rank is not known.
std::optional<Shape> order_of(const Node& transpose, const Rewriter& next);
/// Of a constant with one element.
std::optional<double> number_in(const Rewriter& next, const std::string& value);
/// As a vector, if `numbers` is known and has one in FP32 for each channel of `value`.
std::optional<Tensor> channel_numbers(const std::string& numbers, const std::string& value,
                                      const Rewriter& next);

}  // namespace trtdyno::rewrite
