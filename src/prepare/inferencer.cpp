#include "prepare/inferencer.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"

namespace trtdyno {
namespace {

void check_shapes(const std::vector<Port>& ports, const TensorMap& on_host,
                  const runtime::DeviceTensors& on_device) {
  std::map<std::string, Shape> shapes;
  for (const auto& [name, tensor] : on_host) shapes[name] = tensor.shape();
  for (const auto& [name, tensor] : on_device) shapes[name] = tensor.shape;
  data::ShapeSolver solver(ports);
  for (const auto& [name, shape] : shapes)
    solver.set_shape(name, shape, fmt::format("the tensor {}", quote(name)));
  for (const Port& port : ports) {
    if (!shapes.contains(port.name))
      reject("the input {} is missing; the inputs are:{}", quote(port.name),
             data::list_inputs(ports));
    if (port.shape_range)
      data::check_in_range(port.name, "shape", shapes.at(port.name), *port.shape_range);
  }
}

/// Rejects inputs that the engine cannot take. Returns those on the host in its types, if any had
/// another.
std::optional<TensorMap> check_inputs(const Engine& engine, const TensorMap& on_host,
                                      const runtime::DeviceTensors& on_device) {
  const std::vector<Port>& ports = prepare::data_of(engine).signature.inputs;
  check_shapes(ports, on_host, on_device);
  std::optional<TensorMap> adapted;
  for (const Port& port : ports) {
    if (on_device.contains(port.name)) {
      if (const DType given = on_device.at(port.name).dtype; given != port.dtype)
        reject("the input {} takes {}, and was given {}; convert the data", quote(port.name),
               to_string(port.dtype), to_string(given));
      continue;
    }
    const Tensor& tensor = on_host.at(port.name);
    if (port.value_range)
      data::check_in_range(port.name, "value", data::values_of(tensor), *port.value_range);
    if (tensor.dtype() == port.dtype) continue;
    if (!adapted) adapted = on_host;
    adapted->at(port.name) = data::adapt_type(tensor, port.name, port.dtype);
  }
  return adapted;
}

}  // namespace

detail::InferencerData::InferencerData(Engine loaded, const InferencerOptions& options)
    : engine(std::move(loaded)) {
  const prepare::EngineData& data = prepare::data_of(engine);
  if (options.debug_tensors && !data.backend->capabilities().builds_plans) {
    reject("{} has no debug tensors; use --backend tensorrt or tensorrt-rtx",
           data.origin.backend.name);
  }
  session = data.engine->open({.debug_tensors = options.debug_tensors, .reporter = data.reporter});
}

void detail::InferencerData::run_into(const TensorMap& inputs, TensorMap& outputs) const {
  const std::optional<TensorMap> adapted = check_inputs(engine, inputs, {});
  session->set_inputs(adapted ? *adapted : inputs);
  session->submit();
  session->collect();
  session->read_outputs(outputs);
}

runtime::DeviceTensors detail::InferencerData::run(const TensorMap& on_host,
                                                   const runtime::DeviceTensors& on_device) const {
  const std::optional<TensorMap> adapted = check_inputs(engine, on_host, on_device);
  session->set_device_inputs(adapted ? *adapted : on_host, on_device);
  session->submit();
  session->collect();
  return session->device_outputs();
}

Inferencer::Inferencer(const Engine& engine, const InferencerOptions& options)
    : data_(std::make_unique<detail::InferencerData>(engine, options)) {}

Inferencer::Inferencer(Inferencer&&) noexcept = default;
Inferencer& Inferencer::operator=(Inferencer&&) noexcept = default;
Inferencer::~Inferencer() = default;

TensorMap Inferencer::run(const TensorMap& inputs) {
  TensorMap outputs;
  data_->run_into(inputs, outputs);
  return outputs;
}

}  // namespace trtdyno
