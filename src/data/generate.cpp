#include "data/generate.hpp"

#include <cmath>
#include <random>

#include "core/dtype.hpp"
#include "core/hash.hpp"
#include "data/dimension_roles.hpp"

namespace trtdyno::data {
namespace {

/// Values are uniform over [low, high], whole numbers if `whole`.
struct Spread {
  double low;
  double high;
  bool whole;
};

/// The largest whole number up to which `dtype` holds them all.
double largest_exact(DType dtype) {
  if (!is_floating(dtype)) return highest_value(dtype);
  return traits(dtype).bits >= 32 ? 0x1p24 : 0x1p8;
}

Spread spread_of(const Port& input) {
  const double least = input.use.positive ? 1 : 0;
  if (const auto rows = input.use.index_limit) {
    const double last = std::min(static_cast<double>(*rows - 1), largest_exact(input.dtype));
    return {std::min(least, last), last, true};
  }
  if (is_mask(input)) return {1, 1, true};
  if (is_floating(input.dtype))
    return input.use.positive ? Spread{0.5, 1.5, false} : Spread{-1, 1, false};
  // Narrow integers are pixels or quantised values. A wide one may index a table out of sight.
  if (traits(input.dtype).bits > 8) return {least, least + 1, true};
  return {input.use.positive ? 1 : lowest_value(input.dtype), highest_value(input.dtype), true};
}

}  // namespace

Tensor generate_input(const Port& input, const Shape& shape, std::uint64_t seed) {
  const Spread spread = spread_of(input);
  Tensor tensor(input.dtype, shape);
  // The standard fixes this generator's output, but not that of its distributions.
  std::mt19937_64 random(seeded_hash(input.name, seed));
  const double width = spread.high - spread.low + (spread.whole ? 1 : 0);
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    const double value = spread.low + width * static_cast<double>(random() >> 11U) * 0x1p-53;
    tensor.set(index, spread.whole ? std::floor(value) : value);
  }
  if (is_integer(input.dtype) && contains(lowercase(input.name), "position") && !shape.empty()) {
    const auto period = static_cast<std::size_t>(std::max<std::int64_t>(
        1, std::min(shape.back(), input.use.index_limit.value_or(shape.back()))));
    for (std::size_t index = 0; index < tensor.size(); ++index)
      tensor.set(index,
                 static_cast<double>(index % static_cast<std::size_t>(shape.back()) % period));
    return tensor;
  }
  // Flags may be a mask under another name, so at least one is set.
  if (spread.whole && spread.high == 1 && tensor.size() > 0) tensor.set(0, 1);
  return tensor;
}

}  // namespace trtdyno::data
