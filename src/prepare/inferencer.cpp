#include "core/fail.hpp"
#include "core/names.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno {

struct detail::InferencerData {
  Engine engine;
  std::unique_ptr<runtime::Session> session;
};

namespace {

/// Rejects inputs that the engine cannot take. Returns them in its types, if any had another.
std::optional<TensorMap> check_inputs(const std::vector<Port>& ports, const TensorMap& inputs) {
  data::ShapeSolver solver(ports);
  for (const auto& [name, tensor] : inputs)
    solver.set_shape(name, tensor.shape(), fmt::format("the tensor {}", quote(name)));
  std::optional<TensorMap> adapted;
  for (const Port& port : ports) {
    const auto given = inputs.find(port.name);
    if (given == inputs.end())
      reject("the input {} is missing; the inputs are:{}", quote(port.name),
             data::list_inputs(ports));
    const Tensor& tensor = given->second;
    if (port.shape_range)
      data::check_in_range(port.name, "shape", tensor.shape(), *port.shape_range);
    if (port.value_range)
      data::check_in_range(port.name, "value", data::values_of(tensor), *port.value_range);
    if (tensor.dtype() == port.dtype) continue;
    if (!adapted) adapted = inputs;
    adapted->at(port.name) = data::adapt_type(tensor, port.name, port.dtype);
  }
  return adapted;
}

}  // namespace

Inferencer::Inferencer(const Engine& engine, const InferencerOptions& options) {
  const prepare::EngineData& loaded = prepare::data_of(engine);
  if (options.debug_tensors && !loaded.backend->capabilities().builds_plans) {
    reject("{} has no debug tensors; use --backend tensorrt or tensorrt-rtx",
           loaded.origin.backend.name);
  }
  data_ = std::make_unique<detail::InferencerData>(
      engine,
      loaded.engine->open({.debug_tensors = options.debug_tensors, .reporter = loaded.reporter}));
}

Inferencer::Inferencer(Inferencer&&) noexcept = default;
Inferencer& Inferencer::operator=(Inferencer&&) noexcept = default;
Inferencer::~Inferencer() = default;

TensorMap Inferencer::run(const TensorMap& inputs) {
  const std::optional<TensorMap> adapted =
      check_inputs(prepare::data_of(data_->engine).signature.inputs, inputs);
  runtime::Session& session = *data_->session;
  session.set_inputs(adapted ? *adapted : inputs);
  session.submit();
  session.collect();
  return session.outputs();
}

}  // namespace trtdyno
