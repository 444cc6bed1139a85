#include "prepare/feeding.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/shape_solver.hpp"
#include "data/text/text_rows.hpp"

namespace trtdyno::prepare {
namespace {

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
std::vector<Port> with_given_shapes(std::vector<Port> inputs, const Options& options, bool images) {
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
      const bool pixels_free = images && input.shape.size() == 4 && options.images.size.empty();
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
    if (wanted.only_real_inputs || !feeding.options.inputs.generated)
      reject("the data have nothing for the input {}; add it, or give it with --input or --value{}",
             quote(input.name), wanted.only_real_inputs ? "" : ", or ask for --generated-inputs");
    reporter.note("input-not-in-data", "the data have nothing for the input {0}: generating it",
                  quote(input.name), fmt::arg("input", input.name));
  }
}

bool calibrates_on_images(const Options& options) {
  const std::string& source = options.recipe.calibration.data;
  return !source.empty() && (!path_exists(source) || data::is_image_source(source));
}

bool calibrates_on_text(const Options& options) {
  return data::is_text_source(options.recipe.calibration.data);
}

/// A shape that the options give must be the samples' own.
void take_shapes(data::Feed& feed, Options& options, const std::vector<Port>& sized) {
  for (TensorInfo& input : feed.inputs) {
    if (!input.shape.empty() && input.shape.front() < 0) input.shape.front() = feed.batch;
    if (const bool given = options.inputs.shapes.contains(input.name) && feed.shape_ranges.empty();
        given)
      data::check_fits(*find_named(sized, input.name), input.shape, "--shape and the data");
    options.inputs.shapes[input.name] = input.shape;
  }
}

/// Zeros, so that nothing is generated only to be overwritten, unless the values set shapes.
TensorMap placeholders(const data::Dataset& set, const data::Feed& feed,
                       const Signature& signature) {
  TensorMap tensors;
  for (const TensorInfo& input : feed.inputs) {
    Tensor& tensor = tensors.emplace(input.name, Tensor(input.dtype, input.shape)).first->second;
    if (!find_named(signature.inputs, input.name)->use.sets_shapes) continue;
    const auto first =
        data::read_all(data::batches_of(set, {{feed}}, {0}, data::ShortBatch::fill_up, {}));
    if (const Tensor& real = first.at(0).inputs.at(input.name); real.shape() == input.shape)
      tensor = real;
  }
  return tensors;
}

}  // namespace

data::PreprocessingHints hints_of(const Model& model) {
  data::PreprocessingHints hints = runtime::data_of(model).hints();
  if (const auto& onnx = runtime::data_of(model).onnx) hints.signature = onnx->signature;
  return hints;
}

Options without_data_options(Options options) {
  // Images and text to calibrate on are read like the set's.
  if (!calibrates_on_images(options)) options.images = {};
  if (!calibrates_on_text(options)) options.text = {};
  options.labels = {};
  options.task = {};
  return options;
}

Feeding plan_feeding(const data::Dataset& set, const Model& model, const Signature& signature,
                     Options options, const FeedOptions& wanted, const Reporter& reporter) {
  const std::vector<Port> sized = with_given_shapes(signature.inputs, options, set.holds_images());
  Options own = {.inputs = {.batch = options.inputs.batch, .seed = options.inputs.seed}};
  if (set.holds_images() || !calibrates_on_images(options)) own.images = options.images;
  if (set.holds_text() || !calibrates_on_text(options)) own.text = options.text;
  own.labels = options.labels;
  own.task = options.task;
  data::PreprocessingHints hints;
  if (set.holds_images() || set.holds_text()) hints = runtime::data_of(model).hints();
  hints.signature = signature;
  data::Feed feed = set.feed(
      {signature.inputs, sized, own, hints, with_given_shapes(signature.inputs, options, false)},
      reporter);
  if (feed.batch == 0) reject("a batch of 0 holds no samples; give --batch");
  if (feed.batch < 0) feed.batch = wanted.batch;
  take_shapes(feed, options, sized);
  Feeding feeding{std::move(feed), without_data_options(std::move(options))};
  if (wanted.checks_the_rest) check_the_rest(signature, feeding, wanted, reporter);
  feeding.options.inputs.tensors.merge(placeholders(set, feeding.feed, signature));
  return feeding;
}

Fed prepare_fed(const SetOpener& open, const Model& model, const Options& options,
                const FeedOptions& wanted, Intent intent, const Reporter& reporter) {
  if (const auto& onnx = runtime::data_of(model).onnx) {
    Feeding feeding = plan_feeding(open(onnx->signature.inputs), model, onnx->signature, options,
                                   wanted, reporter);
    intent.runs_inputs = true;
    intent.blank_inputs = feeding.blank_inputs();
    if (!feeding.feed.shape_ranges.empty()) intent.profile = feeding.feed.shape_ranges;
    const Prepared prepared = prepare(model, feeding.options, intent, reporter);
    // The build may have changed an input's type.
    for (TensorInfo& input : feeding.feed.inputs) {
      if (const Port* const taken =
              find_named(data_of(prepared.engine).signature.inputs, input.name))
        input.dtype = taken->dtype;
    }
    return {prepared, feeding};
  }
  Options loading = without_data_options(options);
  loading.inputs = {};
  const Engine engine = prepare(model, loading, intent, reporter).engine;
  const Signature& signature = data_of(engine).signature;
  const Feeding feeding =
      plan_feeding(open(signature.inputs), model, signature, options, wanted, reporter);
  return {with_inputs(engine, feeding.options.inputs, reporter), feeding};
}

}  // namespace trtdyno::prepare
