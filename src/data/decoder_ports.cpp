#include "data/decoder_ports.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "data/dimension_roles.hpp"
#include "data/shape_solver.hpp"

namespace trtdyno::data {
namespace {

bool is_past(const Port& input) { return input.name.starts_with("past"); }

bool has_cache(const Signature& signature) {
  return find_named(signature.inputs, "input_ids") != nullptr &&
         std::ranges::any_of(signature.inputs, is_past) &&
         find_named(signature.outputs, "logits") != nullptr;
}

/// "past_key_values.0.key" and "present.0.key", or "past_key" and "present_key".
const Port* present_of(const Port& past, const std::vector<Port>& outputs) {
  for (const std::string prefix : {"past_key_values", "past"}) {
    if (!past.name.starts_with(prefix)) continue;
    if (const Port* const found = find_named(outputs, "present" + past.name.substr(prefix.size())))
      return found;
  }
  return nullptr;
}

/// The batch leads, and the positions are on the last free axis.
Shape past_shape(const Port& past, std::int64_t batch, std::int64_t length) {
  Shape shape = past.shape;
  shape.front() = batch;
  const auto free = std::ranges::find(shape, -1);
  if (free == shape.end() || std::ranges::count(shape, -1) > 1)
    reject(
        "--generate: the input {} is {}, and needs just one free dimension besides the batch; "
        "export "
        "the model with a cache that grows",
        quote(past.name), format_port_type(past));
  *free = length;
  return shape;
}

Tensor filled(const Port& port, Shape shape,
              const std::function<std::int64_t(std::size_t)>& value) {
  Tensor tensor(port.dtype, std::move(shape));
  for (std::size_t at = 0; at < tensor.size(); ++at) tensor.set(at, static_cast<double>(value(at)));
  return tensor;
}

}  // namespace

bool is_decoder(const Signature& signature) {
  try {
    return has_cache(signature) && !DecoderPorts(signature).past.empty();
  } catch (const InputError&) {
    return false;
  }
}

DecoderPorts::DecoderPorts(const Signature& signature) {
  if (!has_cache(signature))
    reject(
        "--generate needs a decoder with input_ids, logits, and past and present tensors; export "
        "it "
        "with `optimum-cli export onnx --task text-generation-with-past`");
  logits = "logits";
  for (const Port& input : signature.inputs) {
    const Port* const next = is_past(input) ? present_of(input, signature.outputs) : nullptr;
    if (next != nullptr && !input.shape.empty()) {
      past.push_back(input);
      present[input.name] = next->name;
    } else if (input.name == "input_ids") {
      tokens = input;
    } else if (input.name == "attention_mask" && input.shape.size() == 2) {
      mask = input;
    } else if (input.name == "position_ids" && input.shape.size() == 2) {
      positions = input;
    } else if (input.name == "use_cache_branch") {
      uses_cache = input;
    } else {
      reject(
          "--generate does not know what to feed the input {}; it takes input_ids, attention_mask, "
          "position_ids, and past tensors that each have a present one",
          quote(input.name));
    }
  }
  for (const Port& input : past) past_shape(input, 1, 0);
}

TensorMap DecoderPorts::inputs_for(const Tensor& ids, std::int64_t past_length) const {
  const std::int64_t batch = ids.shape().front();
  const std::int64_t length = ids.shape().back();
  TensorMap inputs;
  const auto add = [&](const std::optional<Port>& port, const Shape& shape, const auto& value) {
    if (port) inputs.emplace(port->name, filled(*port, shape, value));
  };
  add(tokens, ids.shape(), [&](std::size_t at) { return static_cast<std::int64_t>(ids.get(at)); });
  add(mask, {batch, past_length + length}, [](std::size_t) { return 1; });
  add(positions, ids.shape(),
      [&](std::size_t at) { return past_length + static_cast<std::int64_t>(at) % length; });
  add(uses_cache, {1}, [&](std::size_t) { return past_length > 0 ? 1 : 0; });
  if (past_length > 0) return inputs;
  for (const Port& input : past)
    inputs.emplace(input.name, Tensor(input.dtype, past_shape(input, batch, 0)));
  return inputs;
}

Profile DecoderPorts::profile_for(const GenerateOptions& lengths, std::int64_t batch) const {
  const std::int64_t prompt = lengths.prompt_tokens;
  const std::int64_t middle = prompt + lengths.new_tokens / 2 - 1;
  const std::int64_t most = prompt + lengths.new_tokens - 1;
  Profile profile;
  profile[tokens.name] = {{batch, 1}, {batch, 1}, {batch, prompt}};
  if (positions) profile[positions->name] = profile[tokens.name];
  // TensorRT asks that the shapes agree at each corner, though no step has the largest.
  if (mask) profile[mask->name] = {{batch, 1}, {batch, middle + 1}, {batch, most + prompt}};
  for (const Port& input : past)
    profile[input.name] = {past_shape(input, batch, 0), past_shape(input, batch, middle),
                           past_shape(input, batch, most)};
  return profile;
}

void DecoderPorts::require_in_profile(const GenerateOptions& lengths, std::int64_t batch) const {
  const auto require = [](const std::optional<Port>& port, const Shape& shape) {
    if (port && port->shape_range) check_in_range(port->name, "shape", shape, *port->shape_range);
  };
  const auto require_step = [&](std::int64_t length, std::int64_t before) {
    require(tokens, {batch, length});
    require(positions, {batch, length});
    require(mask, {batch, before + length});
    for (const Port& input : past) require(input, past_shape(input, batch, before));
  };
  require_step(lengths.prompt_tokens, 0);
  if (lengths.new_tokens == 1) return;
  require_step(1, lengths.prompt_tokens);
  require_step(1, lengths.prompt_tokens + lengths.new_tokens - 2);
}

std::map<std::string, std::size_t> DecoderPorts::cache_bytes(const GenerateOptions& lengths,
                                                             std::int64_t batch) const {
  std::map<std::string, std::size_t> bytes;
  for (const Port& input : past)
    bytes[input.name] = byte_size(
        input.dtype, past_shape(input, batch, lengths.prompt_tokens + lengths.new_tokens));
  return bytes;
}

}  // namespace trtdyno::data
