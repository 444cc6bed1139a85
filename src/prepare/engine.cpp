#include "backends/selection.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "prepare/checks.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno {
namespace {

std::vector<TensorInfo> infos_of(const std::vector<Port>& ports) {
  std::vector<TensorInfo> infos(ports.size());
  std::ranges::transform(ports, infos.begin(), &Port::info);
  return infos;
}

}  // namespace

Engine Engine::load(const Model& model, const Options& options) {
  return prepare::prepare(model, options, {}, Reporter(options.observer)).engine;
}

Engine Engine::adopt(nvinfer1::ICudaEngine& engine, const Options& options) {
  if (!holds(Names{"tensorrt", "tensorrt-rtx"}, options.backend.name)) {
    reject(
        "adopting an engine needs the backend that loaded it: set backend.name to tensorrt or "
        "tensorrt-rtx");
  }
  prepare::require_no_recipe(options, "the engine");
  const auto data = std::make_shared<detail::EngineData>();
  data->reporter = Reporter(options.observer);
  data->backend = backends::open_backend(options, backends::Purpose::run, nullptr, data->reporter);
  data->engine = data->backend->adopt(engine);
  data->signature = data->engine->signature();
  data->origin = {.name = prepare::name_for({}), .backend = data->backend->identity()};
  return Engine(data);
}

std::vector<TensorInfo> Engine::inputs() const { return infos_of(data_->signature.inputs); }

std::vector<TensorInfo> Engine::outputs() const { return infos_of(data_->signature.outputs); }

Model Engine::serialize() const {
  const Bytes plan = data_->engine->serialize();
  std::optional<runtime::Manifest> manifest = data_->manifest;
  if (manifest) {
    manifest->plan_hash = content_hash({plan.view()});
    manifest->plan_bytes = plan.size();
  }
  return runtime::model_of_plan(plan, std::move(manifest));
}

}  // namespace trtdyno
