#include "data/profiles.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"

namespace trtdyno::data {
namespace {

void check_order(const std::string& name, const ShapeRange& range) {
  if (range.min.size() != range.opt.size() || range.opt.size() != range.max.size()) {
    reject("--profile: the range {} of {} mixes ranks", format_range(range), quote(name));
  }
  for (std::size_t axis = 0; axis < range.opt.size(); ++axis) {
    if (range.min[axis] <= range.opt[axis] && range.opt[axis] <= range.max[axis]) continue;
    reject(
        "--profile: dimension {} of {} has min {}, opt {} and max {}; expected min <= opt <= max",
        axis, quote(name), range.min[axis], range.opt[axis], range.max[axis]);
  }
}

/// The shapes of all inputs at one corner of the profile.
std::map<std::string, Shape> solve_corner(const std::vector<Port>& inputs, const Profile& shapes,
                                          Shape ShapeRange::* corner, const ShapeSolver& rest,
                                          const Reporter& reporter) {
  ShapeSolver solver(inputs);
  for (const auto& [name, range] : shapes) solver.set_shape(name, range.*corner, "--profile");
  solver.default_from(rest);
  solver.default_by_role(reporter);
  return solver.solution();
}

}  // namespace

bool ranges_over_values(const Port& input) {
  return input.use.sets_shapes && is_integer(input.dtype) && input.rank_known &&
         input.shape.size() <= 1 && !holds(input.shape, -1);
}

Profile complete_profile(const std::vector<Port>& inputs, const Profile& given,
                         const ShapeSolver& rest, const Reporter& reporter) {
  Profile profile = expand_keys("--profile", "input", given, names_of(inputs));
  Profile shapes;
  for (const auto& [name, range] : profile) {
    check_order(name, range);
    const Port& input = *find_named(inputs, name);
    if (!ranges_over_values(input)) {
      shapes[name] = range;
    } else if (range.opt.size() != element_count(input.shape)) {
      reject("--profile: {} is a shape tensor, so its range is of its {}, not {}", quote(name),
             plural(element_count(input.shape), "value"), format_range(range));
    }
  }
  const auto least = solve_corner(inputs, shapes, &ShapeRange::min, rest, reporter);
  const auto best = solve_corner(inputs, shapes, &ShapeRange::opt, rest, reporter);
  const auto most = solve_corner(inputs, shapes, &ShapeRange::max, rest, reporter);
  for (const Port& input : inputs) {
    if (input.rank_known && !holds(input.shape, -1)) continue;
    profile[input.name] = {least.at(input.name), best.at(input.name), most.at(input.name)};
  }
  return profile;
}

void attach_profile(std::vector<Port>& inputs, const Profile& profile) {
  for (Port& input : inputs) {
    const auto found = profile.find(input.name);
    if (found == profile.end()) continue;
    (ranges_over_values(input) ? input.value_range : input.shape_range) = found->second;
    if (!input.rank_known) input.shape = Shape(found->second.opt.size(), -1);
    input.rank_known = true;
  }
}

void widen(ShapeRange& range, const Shape& shape) {
  for (std::size_t axis = 0; axis < std::min(shape.size(), range.opt.size()); ++axis) {
    range.min[axis] = std::min(range.min[axis], shape[axis]);
    range.max[axis] = std::max(range.max[axis], shape[axis]);
  }
}

}  // namespace trtdyno::data
