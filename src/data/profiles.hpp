#pragma once

#include <vector>

#include "core/reporter.hpp"
#include "core/signature.hpp"
#include "data/shape_solver.hpp"

namespace trtdyno::data {

/// Gives each input that needs one its range: shapes, or values where the input sets shapes.
/// Dimensions that `given` leaves free come from `rest`, then from the defaults.
/// Rejects a range that does not fit the model, or is not min <= opt <= max in every dimension.
Profile complete_profile(const std::vector<Port>& inputs, const Profile& given,
                         const ShapeSolver& rest, const Reporter& reporter);

/// Whether a profile gives this input's values rather than its shape.
bool ranges_over_values(const Port& input);

/// Sets the inputs' `shape_range` and `value_range`.
void attach_profile(std::vector<Port>& inputs, const Profile& profile);

/// Widens `range` to take in `shape`.
void widen(ShapeRange& range, const Shape& shape);

}  // namespace trtdyno::data
