#include "data/shape_solver.hpp"

#include <set>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/units.hpp"
#include "data/dimension_roles.hpp"
#include "data/shape_grammar.hpp"

namespace trtdyno::data {
namespace {

constexpr std::int64_t kDefaultTokens = 128;
constexpr std::size_t kMostShapesToSuggest = 3;

bool is_sum_name(const std::string& name) {
  return contains(name, "+") || name.starts_with("total");
}

}  // namespace

void check_fits(const Port& input, const Shape& shape, const std::string& source) {
  const auto fits = [](std::int64_t fixed, std::int64_t given) {
    return fixed < 0 || fixed == given;
  };
  const bool whole = std::ranges::none_of(shape, [](std::int64_t extent) { return extent < 0; });
  if (whole && (!input.rank_known || std::ranges::equal(input.shape, shape, fits))) return;
  reject("{}: the shape {} does not fit the input {}, which is {}", source, format_shape(shape),
         quote(input.name), format_port_type(input));
}

void check_in_range(const std::string& input, std::string_view noun, const Shape& actual,
                    const ShapeRange& range) {
  if (std::ranges::equal(range.min, actual, std::less_equal()) &&
      std::ranges::equal(actual, range.max, std::less_equal())) {
    return;
  }
  reject(
      "input {}: the {} {} is outside the profile {}; stay inside it, pick another with "
      "--use-profile, or build with a wider --profile",
      quote(input), noun, format_shape(actual), format_range(range));
}

std::string list_inputs(const std::vector<Port>& inputs) {
  std::vector<std::pair<std::string, std::string>> described;
  for (const Port& input : inputs)
    described.emplace_back(printable(input.name), format_port_type(input));
  std::string text;
  for (const std::string& line : grouped_lines(described)) text += "\n  " + line;
  return text;
}

ShapeSolver::ShapeSolver(std::vector<Port> inputs, bool is_decoder)
    : ports_(std::move(inputs)), is_decoder_(is_decoder) {
  for (const Port& input : ports_) {
    shapes_.push_back(input.shape);
    sources_.emplace_back(input.shape.size());
  }
}

std::vector<ShapeSolver::Axis> ShapeSolver::free_axes() const {
  std::vector<Axis> axes;
  for (std::size_t input = 0; input < ports_.size(); ++input) {
    for (std::size_t axis = 0; axis < ports_[input].shape.size(); ++axis) {
      if (ports_[input].shape[axis] < 0) axes.push_back({input, axis});
    }
  }
  return axes;
}

std::string ShapeSolver::label(const Axis& at) const {
  const std::string name = port(at).dim_name(at.axis);
  if (!name.empty()) return fmt::format("dimension {}", quote(name));
  return fmt::format("dimension {} of {}", at.axis, quote(port(at).name));
}

void ShapeSolver::assign(const Axis& at, std::int64_t value, const std::string& source) {
  const std::string name = port(at).dim_name(at.axis);
  for (const Axis& other : free_axes()) {
    const bool itself = other.input == at.input && other.axis == at.axis;
    if (!itself && (name.empty() || port(other).dim_name(other.axis) != name)) continue;
    std::string& known_from = sources_[other.input][other.axis];
    if (extent(other) >= 0 && extent(other) != value) {
      reject("{} is {} from {}, but {} from {}; make them agree", label(at), extent(other),
             known_from, value, source);
    }
    shapes_[other.input][other.axis] = value;
    known_from = source;
  }
}

void ShapeSolver::set_shape(const std::string& input, const Shape& shape,
                            const std::string& source) {
  Port* const found = find_named(ports_, input);
  if (found == nullptr) reject_unknown(source, "input", input, names_of(ports_));
  const auto index = static_cast<std::size_t>(found - ports_.data());
  check_fits(*found, shape, source);
  if (!found->rank_known) {
    found->rank_known = true;
    found->shape = shapes_[index] = Shape(shape.size(), -1);
    sources_[index].resize(shape.size());
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (found->shape[axis] < 0) assign({index, axis}, shape[axis], source);
  }
}

void ShapeSolver::set_symbol(const std::string& symbol, std::int64_t value) {
  if (value < 0) reject("--dim: {} cannot be {}", quote(symbol), value);
  std::set<std::string> known;
  for (const Axis& at : free_axes()) {
    const std::string name = port(at).dim_name(at.axis);
    if (name == symbol) assign(at, value, "--dim");
    if (!name.empty()) known.insert(name);
  }
  if (!known.contains(symbol)) {
    reject_unknown("--dim", "free dimension named", symbol, {known.begin(), known.end()});
  }
}

void ShapeSolver::set_batch(std::int64_t batch) {
  if (batch < 1) reject("--batch: expected 1 or more, got {}", batch);
  for (const Axis& at : free_axes()) {
    if (is_batch_axis(port(at), at.axis)) assign(at, batch, "--batch");
  }
}

void ShapeSolver::default_from(const ShapeSolver& other) {
  for (std::size_t input = 0; input < ports_.size(); ++input) {
    if (!ports_[input].rank_known && other.ports_[input].rank_known) {
      set_shape(ports_[input].name, other.shapes_[input], "--shape");
    }
  }
  for (const Axis& at : free_axes()) {
    if (extent(at) >= 0 || at.axis >= other.shapes_[at.input].size() || other.extent(at) < 0)
      continue;
    assign(at, other.extent(at), other.sources_[at.input][at.axis]);
  }
}

void ShapeSolver::default_by_role(const Reporter& reporter) {
  const auto fill = [&](const Axis& at, std::int64_t value, std::string_view why) {
    if (extent(at) >= 0) return;
    assign(at, value, "the default");
    reporter.note("default-size", "{0} is free: using {size}, {1}", label(at), why,
                  fmt::arg("input", port(at).name), fmt::arg("axis", at.axis),
                  fmt::arg("size", value));
  };
  for (const Axis& at : free_axes()) {
    if (const auto& range = port(at).shape_range) {
      fill(at, range->opt.at(at.axis), "the profile's optimum (set it with --shape)");
    }
  }
  for (const Axis& at : free_axes()) {
    if (is_batch_axis(port(at), at.axis))
      fill(at, free_batch().value_or(1), "as a batch (set it with --batch)");
  }
  for (const Axis& at : free_axes()) {
    if (is_token_axis(port(at), at.axis))
      fill(at, kDefaultTokens, "as a token count (set it with --dim or --shape)");
  }
  for (const Axis& at : free_axes()) {
    if (const auto sum = sum_named_by(at)) fill(at, *sum, "the sum of the others");
  }
}

std::optional<std::int64_t> ShapeSolver::extent_where(
    const std::function<bool(const Axis&)>& fits) const {
  for (const Axis& at : free_axes()) {
    if (fits(at)) return extent(at) >= 0 ? std::optional(extent(at)) : std::nullopt;
  }
  return std::nullopt;
}

/// Exporters call a mask's length "total…" or "past… + 1", and mean the past and the new tokens.
std::optional<std::int64_t> ShapeSolver::sum_named_by(const Axis& at) const {
  const auto name_at = [&](const Axis& other) { return port(other).dim_name(other.axis); };
  if (!is_sum_name(name_at(at))) return std::nullopt;
  const auto past = extent_where([&](const Axis& other) {
    return name_at(other).starts_with("past") && !is_sum_name(name_at(other));
  });
  const auto tokens =
      extent_where([&](const Axis& other) { return is_token_axis(port(other), other.axis); });
  if (past && tokens && is_mask(port(at))) return *past + *tokens;
  std::int64_t sum = 0;
  for (const std::string& part : split(name_at(at), "+")) {
    auto term = to_integer(trim(part));
    if (!term) term = extent_where([&](const Axis& other) { return name_at(other) == trim(part); });
    if (!term) return std::nullopt;
    sum += *term;
  }
  return sum;
}

std::map<std::string, Shape> ShapeSolver::example(std::int64_t usual) const {
  ShapeSolver filled = *this;
  for (const bool sums : {false, true}) {
    for (const Axis& at : free_axes()) {
      if (filled.extent(at) >= 0 || is_sum_name(port(at).dim_name(at.axis)) != sums) continue;
      const std::int64_t own = example_extent(port(at), at.axis);
      filled.assign(at, filled.sum_named_by(at).value_or(own > 3 && usual > 0 ? usual : own),
                    "an example");
    }
  }
  std::map<std::string, Shape> shapes;
  for (std::size_t input = 0; input < ports_.size(); ++input) {
    const std::int64_t side = usual > 0 ? usual : 224;
    if (!ports_[input].rank_known) shapes[ports_[input].name] = {1, 3, side, side};
    if (holds(shapes_[input], -1)) shapes[ports_[input].name] = filled.shapes_[input];
  }
  return shapes;
}

std::optional<std::int64_t> ShapeSolver::free_batch() const {
  for (const Axis& at : free_axes()) {
    if (is_batch_axis(port(at), at.axis) && extent(at) >= 0) return extent(at);
  }
  return std::nullopt;
}

std::map<std::string, Shape> ShapeSolver::solution() const {
  std::map<std::string, Shape> shapes;
  for (std::size_t input = 0; input < ports_.size(); ++input) {
    const Port& port = ports_[input];
    if (!port.rank_known || holds(shapes_[input], -1)) ask_for_the_rest();
    if (port.shape_range) check_in_range(port.name, "shape", shapes_[input], *port.shape_range);
    shapes[port.name] = shapes_[input];
  }
  return shapes;
}

void ShapeSolver::ask_for_the_rest() const {
  Names missing;
  for (const Axis& at : free_axes()) {
    if (extent(at) < 0 && !holds(missing, label(at))) missing.push_back(label(at));
  }
  const std::map<std::string, Shape> shapes = example();
  Names specs;
  for (const Port& port : ports_) {
    if (!port.rank_known) missing.push_back(fmt::format("the shape of {}", quote(port.name)));
    if (shapes.contains(port.name))
      specs.push_back(spell_name(port.name) + ":" + format_shape(shapes.at(port.name)));
  }
  const std::optional<Names> dims =
      specs.size() > kMostShapesToSuggest ? as_dimensions(shapes) : std::nullopt;
  throw MissingShapes(
      fmt::format("the model leaves {} free. Give --shape, or --dim NAME=SIZE for a named "
                  "dimension{}. Its inputs are:{}",
                  join(missing), is_decoder_ ? "; --generate 128:32 decodes with a real cache" : "",
                  list_inputs(ports_)),
      dims ? Names{"--dim", join(*dims, ",")} : Names{"--shape", join(specs, ",")}, *this);
}

/// The free dimensions of these shapes as `--dim` takes them, but for sums. Nothing if one has no
/// name.
std::optional<Names> ShapeSolver::as_dimensions(const std::map<std::string, Shape>& shapes) const {
  if (!std::ranges::all_of(ports_, &Port::rank_known)) return std::nullopt;
  Names dims;
  for (const Axis& at : free_axes()) {
    const std::string name = port(at).dim_name(at.axis);
    if (extent(at) >= 0 || is_sum_name(name)) continue;
    if (name.empty() || name.find_first_of(",=") != std::string::npos) return std::nullopt;
    if (const std::string dim = fmt::format("{}={}", name, shapes.at(port(at).name)[at.axis]);
        !holds(dims, dim))
      dims.push_back(dim);
  }
  return dims.empty() ? std::nullopt : std::optional(dims);
}

}  // namespace trtdyno::data
