#include "data/input_plan.hpp"

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/memory.hpp"
#include "core/names.hpp"
#include "data/array_cut.hpp"
#include "data/decoder_ports.hpp"
#include "data/dimension_roles.hpp"
#include "data/generate.hpp"
#include "data/npy.hpp"
#include "data/profiles.hpp"
#include "data/shape_grammar.hpp"

namespace trtdyno::data {
namespace {

void check_indices(const Port& input, const Tensor& tensor, const Reporter& reporter) {
  // A limit of 1 may stand for a table of unknown size.
  const auto rows = static_cast<double>(input.use.index_limit.value_or(1));
  for (std::size_t index = 0; rows > 1 && index < tensor.size(); ++index) {
    if (const double value = tensor.get(index); value < -rows || value >= rows) {
      reporter.warn("index-out-of-range",
                    "the input {input:?} holds {value}, and indexes a table of {rows} rows",
                    fmt::arg("input", input.name), fmt::arg("value", value),
                    fmt::arg("rows", rows));
      return;
    }
  }
}

}  // namespace

void require_tensors(const Signature& signature) {
  for (const auto* ports : {&signature.inputs, &signature.outputs}) {
    for (const Port& port : *ports) {
      const bool inferable = ports == &signature.outputs && port.unsupported_type == "untyped";
      if (port.unsupported_type.empty() || inferable) continue;
      reject(
          "{} has the type {}; trtdyno runs models whose inputs and outputs are numeric tensors, "
          "so export it with those",
          quote(port.name), port.unsupported_type);
    }
  }
}

void ask_for_values(const Port& input) {
  const std::string problem = fmt::format(
      "the values of the input {} ({}) decide shapes in the model, so they cannot be generated",
      quote(input.name), format_port_type(input));
  if (!input.rank_known || input.shape.size() > 1 || holds(input.shape, -1)) {
    reject("{}; give them with --input NAME=FILE", problem);
  }
  throw MissingArguments(
      problem + "; give them with --value or --input, or a range of them with --profile",
      {"--value",
       spell_name(input.name) + ":" + format_shape(Shape(element_count(input.shape), 1))});
}

void require_idle_values(const Port& input) {
  if (input.use.drives.empty() || is_mask(input)) return;
  reject(
      "the work of {} depends on the values of the input {}, so generated ones would give a wrong "
      "time; "
      "give real ones with --input or --data, or ask for --generated-inputs",
      input.use.drives, quote(input.name));
}

Shape values_of(const Tensor& tensor) {
  Shape values;
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    values.push_back(static_cast<std::int64_t>(std::clamp(tensor.get(index), -0x1p62, 0x1p62)));
  }
  return values;
}

Tensor adapt_type(const Tensor& tensor, const std::string& input, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  const bool narrowed = tensor.dtype() == DType::int64 && dtype == DType::int32;
  const bool stand_in =
      traits(dtype).numpy.empty() &&
      (is_floating(dtype) ? tensor.dtype() == DType::float32 : is_integer(tensor.dtype()));
  if (!narrowed && !stand_in) {
    reject("the input {} takes {}, and was given {}; convert the data", quote(input),
           to_string(dtype), to_string(tensor.dtype()));
  }
  Tensor converted = cast(tensor, dtype);
  for (std::size_t index = 0; is_integer(dtype) && index < tensor.size(); ++index) {
    if (converted.get(index) != tensor.get(index)) {
      reject("the input {} takes {}, which cannot hold the given {}", quote(input),
             to_string(dtype), tensor.get(index));
    }
  }
  return converted;
}

InputPlan::InputPlan(Signature signature, const InputOptions& options,
                     const std::vector<Profile>& profiles, int used_profile,
                     const Reporter& reporter)
    : signature_(std::move(signature)),
      seed_(options.seed),
      allows_generated_(options.generated),
      reporter_(reporter) {
  require_tensors(signature_);
  given_ = read_given_inputs(options, signature_.inputs);
  if (!profiles.empty())
    add_profiles(profiles, used_profile, solve_given(options, given_.iterations.front()));

  for (const TensorMap& tensors : given_.iterations) {
    ShapeSolver solver = solve_given(options, tensors);
    solver.default_by_role(reporter);
    shapes_.push_back(solver.solution());
  }
  for (const Port& input : signature_.inputs) set_lengths(input);
  batch_ = batch_size(signature_, shapes_.front());
  if (options.batch && *options.batch != batch_) {
    reject(
        "--batch {}: the model has no free batch dimension; export or build it with one, or set "
        "another free dimension with --shape. Its inputs are:{}",
        *options.batch, list_inputs(signature_.inputs));
  }
  if (profiles.empty()) profiles_ = {enclosing_profile()};
}

/// An input that gives the lengths of the sequences in another is told that they are whole.
void InputPlan::set_lengths(const Port& input) {
  const std::optional<SequenceAxis> sequence = sequence_measured_by(input, signature_.inputs);
  if (!sequence || given_.sources.contains(input.name) || input.value_range) return;
  for (std::size_t at = 0; at < iterations(); ++at) {
    Tensor lengths(input.dtype, shapes_[at].at(input.name));
    const std::int64_t extent = shapes_[at].at(sequence->input).at(sequence->axis);
    for (std::size_t row = 0; row < lengths.size(); ++row)
      lengths.set(row, static_cast<double>(extent));
    given_.iterations[at].emplace(input.name, std::move(lengths));
  }
  given_.sources[input.name] = "the sequence's length";
  reporter_.note("length-from-sequence",
                 "the input {input:?} is not given: using the length of {sequence:?}",
                 fmt::arg("input", input.name), fmt::arg("sequence", sequence->input));
}

std::vector<Port> InputPlan::generated() const {
  std::vector<Port> ports = signature_.inputs;
  std::erase_if(ports, [&](const Port& input) {
    return given_.sources.contains(input.name) || input.value_range;
  });
  return ports;
}

void InputPlan::require_real_work() const {
  for (const Port& input : allows_generated_ ? std::vector<Port>() : generated()) {
    if (input.use.sets_shapes) ask_for_values(input);
    require_idle_values(input);
  }
}

ShapeSolver InputPlan::solve_given(const InputOptions& options, const TensorMap& tensors) const {
  ShapeSolver solver(signature_.inputs, is_decoder(signature_));
  for (const auto& [name, shape] :
       expand_keys("--shape", "input", options.shapes, names_of(signature_.inputs))) {
    solver.set_shape(name, shape, "--shape");
  }
  for (const auto& [name, tensor] : tensors)
    solver.set_shape(name, tensor.shape(), given_.sources.at(name));
  for (const auto& [symbol, value] : options.dims) solver.set_symbol(symbol, value);
  if (options.batch) solver.set_batch(*options.batch);
  return solver;
}

void InputPlan::add_profiles(const std::vector<Profile>& given, int used,
                             const ShapeSolver& solver) {
  for (const Profile& profile : given) {
    profiles_.push_back(complete_profile(signature_.inputs, profile, solver, reporter_));
    add_values_to(profiles_.back());
  }
  attach_profile(signature_.inputs, profiles_.at(static_cast<std::size_t>(used)));
}

/// Adds the given values of each shape tensor that has no range yet.
void InputPlan::add_values_to(Profile& profile) const {
  for (const Port& input : signature_.inputs) {
    if (!ranges_over_values(input) || profile.contains(input.name)) continue;
    if (!given_.iterations.front().contains(input.name)) continue;
    const Shape first = values_of(given_.iterations.front().at(input.name));
    ShapeRange& range = profile[input.name] = {first, first, first};
    for (const TensorMap& tensors : given_.iterations)
      widen(range, values_of(tensors.at(input.name)));
  }
}

Profile InputPlan::enclosing_profile() const {
  Profile profile;
  for (const Port& input : signature_.inputs) {
    if (input.rank_known && !holds(input.shape, -1)) continue;
    const Shape& first = shapes_.front().at(input.name);
    ShapeRange& range = profile[input.name] = {first, first, first};
    for (const auto& shapes : shapes_) widen(range, shapes.at(input.name));
  }
  add_values_to(profile);
  return profile;
}

void InputPlan::check_contents() const {
  for (const Port& input :
       given_.set_label.empty() || allows_generated_ ? std::vector<Port>() : generated())
    reporter_.warn("input-not-in-file",
                   "{0} has nothing for the input {input:?}, so it is generated", given_.set_label,
                   fmt::arg("input", input.name));
  std::size_t bytes = 0;
  for (const Port& input : signature_.inputs) {
    if (!given_.sources.contains(input.name) && !input.use.sets_shapes) {
      bytes += byte_size(input.dtype, shapes_.front().at(input.name));
      continue;
    }
    for (std::size_t iteration = 0; iteration < iterations(); ++iteration) {
      check_indices(input, make_one(input, input.dtype, iteration), reporter_);
    }
  }
  require_memory(bytes, [] { return "the input data"; });
}

TensorMap InputPlan::make(const std::vector<Port>& engine_inputs, std::size_t iteration) const {
  TensorMap tensors;
  for (const Port& taken : engine_inputs) {
    const Port* const input = find_named(signature_.inputs, taken.name);
    if (input == nullptr)
      reject("the engine has an input {} that its model lacks", quote(taken.name));
    tensors.emplace(taken.name, make_one(*input, taken.dtype, iteration));
  }
  return tensors;
}

Tensor InputPlan::make_one(const Port& input, DType dtype, std::size_t iteration) const {
  const Shape& shape = shapes_[iteration].at(input.name);
  const TensorMap& given = given_.iterations[iteration];
  std::optional<Tensor> tensor;
  if (given.contains(input.name)) {
    const Tensor& own = given.at(input.name);
    tensor = traits(input.dtype).numpy.empty() ? adapt_type(own, input.name, input.dtype)
                                               : in_type_of(own, input.info());
  } else if (const auto raw = given_.raw.find(input.name); raw != given_.raw.end()) {
    if (raw->second.size() != byte_size(input.dtype, shape)) {
      reject(
          "{} has {} bytes, and the input {} as {} needs {}; give the file's shape with --shape, "
          "or use a .npy file",
          given_.sources.at(input.name), raw->second.size(), quote(input.name),
          format_type(input.dtype, shape), byte_size(input.dtype, shape));
    }
    tensor.emplace(input.dtype, shape, raw->second.view());
  } else if (input.value_range) {
    tensor.emplace(input.dtype, shape);
    const Shape& values = input.value_range->opt;
    for (std::size_t index = 0; index < values.size(); ++index)
      tensor->set(index, static_cast<double>(values[index]));
    reporter_.note("default-values",
                   "the shape tensor {input:?} is not given: using {elements}, the profile's "
                   "optimum (set it with --value)",
                   fmt::arg("input", input.name), fmt::arg("elements", format_shape(values)));
  } else if (input.use.sets_shapes) {
    ask_for_values(input);
  } else {
    Port typed = input;
    typed.dtype = dtype;
    return generate_input(typed, shape, seed_);
  }
  if (input.value_range)
    check_in_range(input.name, "value", values_of(*tensor), *input.value_range);
  // --tensor-type may have changed the type of a floating-point input.
  if (is_floating(dtype) && dtype != input.dtype) return cast(*tensor, dtype);
  return dtype == input.dtype ? std::move(*tensor) : adapt_type(*tensor, input.name, dtype);
}

}  // namespace trtdyno::data
