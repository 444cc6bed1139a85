#include "prepare/decoding.hpp"

#include <algorithm>

#include "core/cast.hpp"
#include "core/fail.hpp"
#include "data/decoder_ports.hpp"
#include "data/generate.hpp"
#include "data/given_inputs.hpp"
#include "data/sets/batch.hpp"
#include "measure/generation.hpp"
#include "prepare/feeding.hpp"
#include "prepare/runners.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::prepare {
namespace {

constexpr std::size_t kStepsOfEachPrompt = 4;

GenerateOptions lengths_in(const Options& options) {
  const InputOptions& inputs = options.inputs;
  const GenerateOptions lengths = inputs.generate.value_or(GenerateOptions{});
  if (lengths.prompt_tokens < 1 || lengths.new_tokens < 1)
    reject("--generate: expected at least 1 token of each kind");
  if (!inputs.shapes.empty() || !inputs.dims.empty())
    reject("--generate sets every shape but the batch; leave out --shape and --dim");
  return lengths;
}

/// Without their padding.
std::vector<double> tokens_of_set(const Model& model, const data::DecoderPorts& ports,
                                  const Options& options, const std::string& source,
                                  std::string_view option, std::size_t wanted,
                                  const Reporter& reporter) {
  Signature signature{{ports.tokens}};
  if (ports.mask) signature.inputs.push_back(*ports.mask);
  for (Port& input : signature.inputs)
    input = {.name = input.name,
             .dtype = input.dtype,
             .shape = {-1, -1},
             .dim_names = {"batch", "sequence"}};
  const auto set =
      data::open_dataset(source, data::Split::validation, option, signature.inputs, reporter);
  const data::Feed feed = plan_feeding(*set, model, signature, {.text = options.text},
                                       {.checks_the_rest = false}, reporter.quiet())
                              .feed;
  std::vector<double> tokens;
  const auto stream = set->stream({feed}, set->spread(set->size()));
  while (const data::Sample* const sample = tokens.size() < wanted ? stream->next() : nullptr) {
    TensorMap row;
    for (std::size_t at = 0; at < feed.inputs.size(); ++at)
      row.emplace(feed.inputs[at].name, sample->tensors[0][at]);
    if (!row.contains(ports.tokens.name)) reject("{}: {} has no input_ids", option, quote(source));
    const auto mask = row.find("attention_mask");
    const Tensor& ids = row.at(ports.tokens.name);
    for (std::size_t at = 0; at < ids.size(); ++at) {
      if (mask == row.end() || mask->second.get(at) != 0) tokens.push_back(ids.get(at));
    }
  }
  return tokens;
}

std::vector<Tensor> given_prompts(const data::DecoderPorts& ports, const Options& options) {
  std::vector<Tensor> prompts;
  const std::int64_t length = lengths_in(options).prompt_tokens;
  for (const TensorMap& given :
       data::read_given_inputs(options.inputs, {ports.tokens}).iterations) {
    if (given.empty()) continue;
    const Shape& shape = prompts.emplace_back(given.at(ports.tokens.name)).shape();
    if (shape.size() != 2 || shape.back() != length ||
        shape.front() != options.inputs.batch.value_or(1))
      reject(
          "the given input_ids are {}, and --batch and --generate ask for {}x{}; make them agree",
          format_shape(shape), options.inputs.batch.value_or(1), length);
  }
  return prompts;
}

}  // namespace

std::vector<Tensor> read_prompts(const Model& model, const Signature& signature,
                                 const Options& options, const std::string& set,
                                 std::string_view option, std::size_t count,
                                 const Reporter& reporter) {
  const data::DecoderPorts ports(signature);
  const Shape shape{options.inputs.batch.value_or(1), lengths_in(options).prompt_tokens};
  std::vector<Tensor> prompts = given_prompts(ports, options);
  if (!prompts.empty() && !set.empty())
    reject("the prompts are given by both {} and --input; keep one", option);
  if (!prompts.empty()) return prompts;
  if (set.empty()) {
    while (prompts.size() < count)
      prompts.push_back(
          data::generate_input(ports.tokens, shape, options.inputs.seed + prompts.size()));
    return prompts;
  }
  const std::size_t size = element_count(shape);
  const std::vector<double> tokens =
      tokens_of_set(model, ports, options, set, option, count * size, reporter);
  if (tokens.size() < size)
    reject("{}: {} has {} in all, and the prompts need {}; give more text", option, quote(set),
           plural(tokens.size(), "token"), size);
  for (std::size_t start = 0; start + size <= tokens.size() && prompts.size() < count;
       start += size) {
    Tensor& prompt = prompts.emplace_back(DType::int64, shape);
    for (std::size_t at = 0; at < size; ++at) prompt.set(at, tokens[start + at]);
  }
  return prompts;
}

std::vector<TensorMap> decoder_steps(const Model& model, const Options& options,
                                     const std::string& set, std::string_view option,
                                     std::size_t count, const Reporter& reporter) {
  if (model.is_engine())
    reject(
        "--generate fills the caches with an ONNX model; give that, with the engine's build "
        "options");
  const Signature& signature = runtime::onnx_of(model).signature;
  const data::DecoderPorts ports(signature);
  const auto [prompt_tokens, new_tokens] = lengths_in(options);
  const auto last = static_cast<std::size_t>(new_tokens) - 1;
  const std::size_t each = std::min(kStepsOfEachPrompt, last + 1);
  data::Places kept;
  for (std::size_t at = 0; at < each; ++at)
    kept.push_back(at * last / std::max<std::size_t>(each - 1, 1));
  const std::vector<Tensor> prompts =
      read_prompts(model, signature, options, set, option, (count + each - 1) / each, reporter);
  const tasks::Runner runner = whole_runner(model, reporter);
  std::vector<TensorMap> steps;
  for (const Tensor& prompt : prompts) {
    data::Batch batch{ports.inputs_for(prompt, 0)};
    for (std::size_t step = 0; steps.size() < count; ++step) {
      reporter.throw_if_cancelled();
      reporter.progress({"filling the caches", "",
                         static_cast<double>(steps.size()) / static_cast<double>(count)});
      if (holds(kept, step)) steps.push_back(batch.inputs);
      if (step == last) break;
      tasks::Recorder recorded;
      runner({&batch, 1}, recorded);
      TensorMap& outputs = recorded.outputs.front();
      batch.inputs = ports.inputs_for(measure::best_tokens(outputs.at(ports.logits)),
                                      prompt_tokens + static_cast<std::int64_t>(step));
      for (const auto& [past, present] : ports.present)
        batch.inputs.emplace(past, std::move(outputs.at(present)));
    }
  }
  return steps;
}

Options with_decoder_steps(const Model& model, Options options, const Reporter& reporter) {
  InputOptions& inputs = options.inputs;
  if (!inputs.generate || !inputs.runs.empty()) return options;
  const CalibrationOptions& calibration = options.recipe.calibration;
  const bool has_own =
      !inputs.data.source.empty() || !inputs.files.empty() || !inputs.tensors.empty();
  const DataOptions data =
      has_own ? inputs.data : DataOptions{calibration.data, calibration.samples};
  inputs = {.batch = inputs.batch,
            .seed = inputs.seed,
            .runs = decoder_steps(model, options, data.source, has_own ? "--data" : "--calib",
                                  data.samples.value_or(kUsualDecoderSteps), reporter),
            .generate = inputs.generate};
  return without_data_options(std::move(options));
}

std::optional<Profile> decoder_profile(const Signature& signature, const Options& options) {
  if (!options.inputs.generate) return std::nullopt;
  return data::DecoderPorts(signature).profile_for(*options.inputs.generate,
                                                   options.inputs.batch.value_or(1));
}

}  // namespace trtdyno::prepare
