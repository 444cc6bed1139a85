#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "trtdyno/recipe.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno {

/// What a model does with an input's values, as far as that limits what can be generated.
struct InputUse {
  /// The values index a table; the smallest such table has this many rows.
  std::optional<std::int64_t> index_limit;
  /// The values are divisors, or go into a logarithm or a root.
  bool positive = false;
  /// The values decide shapes or trip counts, and so how much work there is.
  bool sets_shapes = false;
  /// A node whose work depends on the values, by however long a way; empty if there is none.
  std::string drives;
};

/// An input or an output of a model or an engine.
struct Port {
  std::string name;
  DType dtype = DType::float32;
  Shape shape;
  /// The symbolic name of each dimension; may be shorter than the shape, or hold empty names.
  Names dim_names;
  bool rank_known = true;
  /// The type's name if it is no numeric tensor, such as "string" or "sequence".
  std::string unsupported_type;
  InputUse use;
  /// What an engine's profile allows.
  std::optional<ShapeRange> shape_range;
  std::optional<ShapeRange> value_range;

  TensorInfo info() const { return {name, dtype, shape}; }
  std::string dim_name(std::size_t axis) const {
    return axis < dim_names.size() ? dim_names[axis] : "";
  }
};

struct Signature {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

/// "int64 [batch]x128".
std::string format_port_type(const Port& port);
/// "1x8..4x8..16x8", or one shape if the three are equal.
std::string format_range(const ShapeRange& range);

/// The item of `list` that has this `name`, or null.
template <class List>
auto* find_named(List& list, std::string_view name) {
  const auto found =
      std::ranges::find(list, name, [](const auto& item) -> std::string_view { return item.name; });
  return found == list.end() ? nullptr : &*found;
}

}  // namespace trtdyno
