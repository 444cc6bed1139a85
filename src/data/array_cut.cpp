#include "data/array_cut.hpp"

#include <cmath>

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "data/dimension_roles.hpp"
#include "data/shape_solver.hpp"

namespace trtdyno::data {
namespace {

using Kind = ArrayPiece::Kind;

/// An input with its array.
struct Supply {
  const Port* input;
  std::string array;
  Shape shape;

  bool has_input_rank() const { return !input->rank_known || shape.size() == input->shape.size(); }
  /// The input's own first extent; -1 if it is free.
  std::int64_t leading() const { return input->shape.empty() ? -1 : input->shape.front(); }
  bool fits_whole() const {
    const auto fits = [](std::int64_t fixed, std::int64_t given) {
      return fixed < 0 || fixed == given;
    };
    return !input->rank_known || std::ranges::equal(input->shape, shape, fits);
  }
};
using Supplies = std::vector<Supply>;

const TensorInfo* array_for(const Port& input, std::size_t inputs,
                            const std::vector<TensorInfo>& arrays) {
  if (const TensorInfo* const named = find_named(arrays, input.name)) return named;
  const auto is_data = [](const TensorInfo& array) { return !names_labels(array.name); };
  return inputs == 1 && std::ranges::count_if(arrays, is_data) == 1
             ? &*std::ranges::find_if(arrays, is_data)
             : nullptr;
}

Supplies match_arrays(const std::vector<TensorInfo>& arrays, const std::vector<Port>& inputs,
                      const std::string& label) {
  Supplies supplies;
  for (const Port& input : inputs) {
    const TensorInfo* const array = array_for(input, inputs.size(), arrays);
    if (array == nullptr) continue;
    Supply& supply = supplies.emplace_back(Supply{&input, array->name, array->shape});
    // One sample, saved without its batch axis.
    if (input.rank_known && supply.shape.size() + 1 == input.shape.size() && supply.leading() <= 1)
      supply.shape.insert(supply.shape.begin(), 1);
  }
  if (supplies.empty())
    reject("{} has the arrays {}; name them for the model's inputs:{}", label,
           printable(join(names_of(arrays))), list_inputs(inputs));
  return supplies;
}

bool has_batch_at(const Port& input, std::size_t axis, const Supplies& all) {
  const auto leads = [&](const Supply& other) {
    return other.input != &input && other.input->dim_name(0) == input.dim_name(axis);
  };
  return is_batch_axis(input, axis) || (input.shape[axis] < 0 && !input.dim_name(axis).empty() &&
                                        std::ranges::any_of(all, leads));
}

bool has_batch_from(const Port& input, std::size_t first_axis, const Supplies& all) {
  for (std::size_t axis = first_axis; axis < input.shape.size(); ++axis) {
    if (has_batch_at(input, axis, all)) return true;
  }
  return false;
}

/// Whether these have a row for each sample, and their inputs take as many at once.
bool share_rows(const Supplies& some, const Supplies& all, Cutting cutting) {
  std::int64_t batch = -1;
  for (const Supply& supply : some) batch = std::max(batch, supply.leading());
  return !some.empty() && std::ranges::all_of(some, [&](const Supply& supply) {
    const bool free = supply.leading() < 0;
    return supply.has_input_rank() && !supply.shape.empty() && !some.front().shape.empty() &&
           supply.shape.front() == some.front().shape.front() &&
           (free || supply.leading() == batch) && !has_batch_from(*supply.input, 1, all) &&
           (cutting == Cutting::rows || !free || !supply.input->rank_known ||
            has_batch_at(*supply.input, 0, all));
  });
}

std::optional<ArrayCut> cut_into_rows(const Supplies& supplies, Cutting cutting) {
  Supplies by_row = supplies;
  if (!share_rows(by_row, supplies, cutting))
    std::erase_if(by_row, [&](const Supply& supply) {
      return supply.fits_whole() && !has_batch_from(*supply.input, 0, supplies);
    });
  if (!share_rows(by_row, supplies, cutting)) return std::nullopt;
  ArrayCut cut{.count = static_cast<std::size_t>(by_row.front().shape.front())};
  for (const auto& [input, array, shape] : by_row)
    cut.pieces[input->name] = {array, Kind::row, Shape(shape.begin() + 1, shape.end())};
  for (const auto& [input, array, shape] : supplies)
    cut.pieces.try_emplace(input->name, ArrayPiece{array, Kind::shared, shape});
  return cut;
}

/// Nothing where a free first axis leaves it open.
std::optional<std::int64_t> runs_in(const Supply& supply) {
  if (supply.input->rank_known && supply.shape.size() == supply.input->shape.size() + 1)
    return supply.shape.front();
  if (!supply.has_input_rank() || supply.shape.empty()) return 1;
  if (supply.leading() < 0) return std::nullopt;
  return std::max<std::int64_t>(1,
                                supply.shape.front() / std::max<std::int64_t>(supply.leading(), 1));
}

ArrayCut cut_into_runs(const Supplies& supplies, const std::string& label) {
  std::int64_t count = 1;
  for (const Supply& supply : supplies) count = std::max(count, runs_in(supply).value_or(1));
  ArrayCut cut{.count = static_cast<std::size_t>(count)};
  for (const Supply& supply : supplies) {
    const std::int64_t own = runs_in(supply).value_or(count);
    Shape shape = supply.shape;
    if (own == 0 || (own != 1 && own != count) || (own > 1 && shape.front() % own != 0))
      reject("{}: the array for {} is {}, which is not {} of {}; give each input as many", label,
             quote(supply.input->name), format_shape(shape), plural(cut.count, "run"),
             format_port_type(*supply.input));
    if (own > 1) shape.front() /= own;
    if (supply.input->rank_known && shape.size() == supply.input->shape.size() + 1)
      shape.erase(shape.begin());
    cut.pieces[supply.input->name] = {supply.array, own == count ? Kind::run : Kind::shared, shape};
  }
  return cut;
}

}  // namespace

bool ArrayCut::by_rows() const {
  return std::ranges::any_of(pieces,
                             [](const auto& entry) { return entry.second.kind == Kind::row; });
}

bool names_labels(const std::string& array) {
  return holds(Names{"labels", "label", "y", "targets"}, array);
}

ArrayCut cut_arrays(const std::vector<TensorInfo>& arrays, const std::vector<Port>& inputs,
                    Cutting cutting, const std::string& label) {
  const Supplies supplies = match_arrays(arrays, inputs, label);
  std::optional<ArrayCut> cut =
      cutting == Cutting::runs ? std::nullopt : cut_into_rows(supplies, cutting);
  if (!cut) cut = cut_into_runs(supplies, label);
  if (cut->count == 0) reject("{} has no rows; give one for each sample", label);
  std::map<std::string, std::int64_t> free_rows;
  for (const Supply& supply : supplies) {
    const ArrayPiece& piece = cut->pieces.at(supply.input->name);
    Shape shape = piece.shape;
    if (piece.kind == Kind::row)
      shape.insert(shape.begin(), std::max<std::int64_t>(supply.leading(), 1));
    check_fits(*supply.input, shape, (piece.kind == Kind::row ? "a batch of " : "") + label);
    const std::string name = supply.input->dim_name(0);
    if (supply.leading() >= 0 || name.empty() || shape.empty() || cutting == Cutting::runs)
      continue;
    if (const auto known = free_rows.try_emplace(name, shape.front()).first;
        known->second != shape.front())
      reject("{} in {} has {} rows, and another array has {}; give each a row for every sample",
             quote(piece.array), label, shape.front(), known->second);
  }
  return *cut;
}

Tensor in_type_of(const Tensor& tensor, const TensorInfo& input) {
  if (tensor.dtype() == input.dtype) return tensor;
  if (is_floating(tensor.dtype()) != is_floating(input.dtype))
    reject("the input {} takes {}, and was given {}; convert the data as the model expects it",
           quote(input.name), to_string(input.dtype), to_string(tensor.dtype()));
  Tensor converted = cast(tensor, input.dtype);
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    const double before = tensor.get(index);
    const double after = converted.get(index);
    if (is_floating(input.dtype) ? std::isfinite(before) != std::isfinite(after) : before != after)
      reject("the input {} takes {}, which cannot hold the given {}", quote(input.name),
             to_string(input.dtype), before);
  }
  return converted;
}

}  // namespace trtdyno::data
