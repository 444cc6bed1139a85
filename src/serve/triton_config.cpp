#include "serve/triton_config.hpp"

#include <absl/strings/escaping.h>
#include <fmt/ranges.h>

#include "core/fail.hpp"

namespace trtdyno::serve {
namespace {

std::string type_of(const Port& port) {
  static const std::map<DType, std::string> names{
      {DType::boolean, "BOOL"},  {DType::uint8, "UINT8"},   {DType::uint16, "UINT16"},
      {DType::uint32, "UINT32"}, {DType::uint64, "UINT64"}, {DType::int8, "INT8"},
      {DType::int16, "INT16"},   {DType::int32, "INT32"},   {DType::int64, "INT64"},
      {DType::float16, "FP16"},  {DType::bfloat16, "BF16"}, {DType::float32, "FP32"},
      {DType::float64, "FP64"}};
  if (!names.contains(port.dtype) || !port.unsupported_type.empty() || !port.rank_known)
    reject(
        "Triton cannot describe {}, which is {}; export the model with a known rank and a plain "
        "numeric type there",
        quote(port.name),
        port.unsupported_type.empty() ? format_port_type(port) : port.unsupported_type);
  return "TYPE_" + names.at(port.dtype);
}

std::string text(const std::string& words) { return '"' + absl::Utf8SafeCEscape(words) + '"'; }

/// Triton leaves the batch out, and has no tensor without dimensions.
Shape dims_of(Shape shape, const TritonModel& model) {
  if (model.serving.max_batch_size > 0) shape.erase(shape.begin());
  return shape.empty() ? Shape{1} : shape;
}

std::string describe(const Port& port, bool is_input, const TritonModel& model) {
  Names fields{"name: " + text(port.name), "data_type: " + type_of(port),
               fmt::format("dims: {}", dims_of(port.shape, model))};
  if (model.serving.max_batch_size > 0 && port.shape.size() == 1)
    fields.emplace_back("reshape { shape: [] }");
  if (port.use.sets_shapes && model.profiles > 0) fields.emplace_back("is_shape_tensor: true");
  if (holds(model.non_linear, port.name)) fields.emplace_back("is_non_linear_format_io: true");
  if (!is_input && port.name == model.labels.first)
    fields.push_back("label_filename: " + text(model.labels.second));
  return fmt::format("{} {{\n  {}\n}}\n", is_input ? "input" : "output", join(fields, "\n  "));
}

std::string instances_of(const TritonModel& model) {
  Names profiles;
  while (model.profiles > 1 && profiles.size() < model.profiles)
    profiles.push_back(text(std::to_string(profiles.size())));
  const char* const unasked = model.profiles > 0 ? "KIND_GPU" : "KIND_AUTO";
  return fmt::format("instance_group {{\n  count: {}\n  kind: {}\n{}}}\n", model.serving.instances,
                     model.on_gpu ? unasked : "KIND_CPU",
                     profiles.empty() ? "" : "  profile: [" + join(profiles) + "]\n");
}

/// A sample's file has one row, which the server repeats.
std::string describe(const WarmupSample& sample, const TritonModel& model) {
  std::string block =
      fmt::format("model_warmup {{\n  name: \"batch {0}\"\n  batch_size: {0}\n", sample.batch);
  for (const Port& input : model.signature.inputs) {
    const auto& [shape, file] = sample.inputs.at(input.name);
    block += fmt::format(
        "  inputs {{\n    key: {}\n    value {{ data_type: {} dims: {} input_data_file: {} }}\n  "
        "}}\n",
        text(input.name), type_of(input), dims_of(shape, model), text(file));
  }
  return block + "}\n";
}

}  // namespace

void check_servable(const Signature& signature) {
  for (const auto* ports : {&signature.inputs, &signature.outputs})
    std::ranges::for_each(*ports, type_of);
}

std::string triton_config(const TritonModel& model) {
  const Serving& serving = model.serving;
  std::string config = fmt::format("name: {}\nplatform: {}\nmax_batch_size: {}\n", text(model.name),
                                   text(serving.platform), serving.max_batch_size);
  for (const Port& input : model.signature.inputs) config += describe(input, true, model);
  for (const Port& output : model.signature.outputs) config += describe(output, false, model);
  config += instances_of(model);
  if (serving.max_batch_size > 1)
    config += fmt::format("dynamic_batching {{\n  max_queue_delay_microseconds: {}\n}}\n",
                          serving.queue_delay_us);
  for (const WarmupSample& sample : model.warmup) config += describe(sample, model);
  return config;
}

}  // namespace trtdyno::serve
