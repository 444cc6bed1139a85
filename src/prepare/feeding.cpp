#include "prepare/feeding.hpp"

#include "core/fail.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "data/shape_solver.hpp"
#include "tasks/top_k.hpp"

namespace trtdyno::prepare {
namespace {

data::PreprocessingHints hints_of(const runtime::ModelData& model, bool classifier) {
  data::PreprocessingHints hints{.model = model.path, .classifier = classifier};
  if (model.onnx) hints.metadata = model.onnx->metadata;
  if (const Json prefix = try_parse_json(model.ultralytics_metadata); prefix.is_object()) {
    for (const auto& [key, value] : prefix.items())
      hints.metadata[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return hints;
}

/// The optimum of the profile in use, by input.
std::map<std::string, Shape> tuned_shapes(const std::vector<Port>& inputs, const Options& options) {
  std::map<std::string, Shape> shapes;
  for (const Port& input : inputs) {
    if (input.shape_range) shapes[input.name] = input.shape_range->opt;
  }
  const std::vector<Profile>& profiles = options.recipe.builder.profiles;
  if (const auto used = static_cast<std::size_t>(options.load.profile); used < profiles.size()) {
    for (const auto& [name, range] :
         expand_keys("--profile", "input", profiles[used], names_of(inputs)))
      shapes[name] = range.opt;
  }
  return shapes;
}

/// Fixes the dimensions that the options or the profile give.
std::vector<Port> with_given_shapes(std::vector<Port> inputs, const Options& options) {
  const InputOptions& given = options.inputs;
  const auto shapes = expand_keys("--shape", "input", given.shapes, names_of(inputs));
  const auto tuned = tuned_shapes(inputs, options);
  for (Port& input : inputs) {
    if (shapes.contains(input.name)) {
      data::check_fits(input, shapes.at(input.name), "--shape");
      input.shape = shapes.at(input.name);
    }
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      std::int64_t& extent = input.shape[axis];
      if (extent < 0 && given.dims.contains(input.dim_name(axis)))
        extent = given.dims.at(input.dim_name(axis));
      if (extent < 0 && axis == 0) extent = given.batch.value_or(-1);
      const bool pixels_free = input.shape.size() == 4 && options.images.size.empty();
      if (extent < 0 && (axis == 0 || pixels_free) && tuned.contains(input.name) &&
          axis < tuned.at(input.name).size())
        extent = tuned.at(input.name)[axis];
    }
  }
  return inputs;
}

void check_the_rest(const Signature& signature, const Feeding& feeding, const FeedOptions& wanted,
                    const Reporter& reporter) {
  const data::GivenInputs given = data::read_given_inputs(feeding.options.inputs, signature.inputs);
  for (const Port& input : signature.inputs) {
    const bool fed = find_named(feeding.feed.inputs, input.name) != nullptr;
    if (fed && given.sources.contains(input.name))
      reject("the input {} is given by both the data and {}; keep one", quote(input.name),
             given.sources.at(input.name));
    if (fed || given.sources.contains(input.name)) continue;
    if (wanted.only_real_inputs)
      reject("the data have nothing for the input {}; add it, or give it with --input or --value",
             quote(input.name));
    reporter.note("input-not-in-data", "the data have nothing for the input {0}: generating it",
                  quote(input.name), fmt::arg("input", input.name));
  }
}

Options without_data_options(Options options) {
  // Images to calibrate on are preprocessed like the set's.
  if (options.recipe.calibration.data.empty()) options.images = {};
  options.labels = {};
  return options;
}

}  // namespace

Feeding plan_feeding(const data::Dataset& set, const Model& model, const Signature& signature,
                     Options options, const FeedOptions& wanted, const Reporter& reporter) {
  const auto hints =
      hints_of(runtime::data_of(model), wanted.classifier || tasks::is_classifier(signature));
  data::Feed feed =
      set.feed(with_given_shapes(signature.inputs, options), options, hints, reporter);
  if (feed.batch == 0) reject("a batch of 0 holds no samples; give --batch");
  if (feed.batch < 0) feed.batch = wanted.batch;
  for (TensorInfo& input : feed.inputs) {
    if (input.shape.front() < 0) input.shape.front() = feed.batch;
    options.inputs.shapes[input.name] = input.shape;
  }
  Feeding feeding{std::move(feed), without_data_options(std::move(options))};
  check_the_rest(signature, feeding, wanted, reporter);
  // Zeros, so that nothing is generated only to be overwritten.
  for (const TensorInfo& input : feeding.feed.inputs)
    feeding.options.inputs.tensors.emplace(input.name, Tensor(input.dtype, input.shape));
  return feeding;
}

Fed prepare_fed(const data::Dataset& set, const Model& model, const Options& options,
                const FeedOptions& wanted, const Reporter& reporter) {
  if (const auto& onnx = runtime::data_of(model).onnx) {
    Feeding feeding = plan_feeding(set, model, onnx->signature, options, wanted, reporter);
    const Prepared prepared =
        prepare(model, feeding.options,
                {.runs_inputs = true, .blank_inputs = feeding.blank_inputs()}, reporter);
    // The build may have changed an input's type.
    for (TensorInfo& input : feeding.feed.inputs) {
      if (const Port* const taken =
              find_named(data_of(prepared.engine).signature.inputs, input.name))
        input.dtype = taken->dtype;
    }
    return {prepared, feeding};
  }
  const Engine engine = prepare(model, without_data_options(options), {}, reporter).engine;
  const Feeding feeding =
      plan_feeding(set, model, data_of(engine).signature, options, wanted, reporter);
  return {with_inputs(engine, feeding.options.inputs, reporter), feeding};
}

}  // namespace trtdyno::prepare
