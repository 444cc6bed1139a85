#include "backends/tensorrt/engine.hpp"

#include "backends/tensorrt/failures.hpp"
#include "backends/tensorrt/inspector.hpp"
#include "backends/tensorrt/vocabulary.hpp"
#include "core/fail.hpp"

namespace trtdyno::tensorrt {
namespace {

bool has_range(const EngineTensor& tensor) {
  return tensor.input && (tensor.shape_tensor || holds(tensor.shape, -1)) && !tensor.ranges.empty();
}

Signature signature_of(const EngineDescription& description, int profile) {
  Signature signature;
  for (const EngineTensor& tensor : description.tensors) {
    Port port{.name = tensor.name, .dtype = dtype_of(tensor.dtype), .shape = tensor.shape};
    port.use.sets_shapes = tensor.input && tensor.shape_tensor;
    if (has_range(tensor)) {
      (tensor.shape_tensor ? port.value_range : port.shape_range) =
          tensor.ranges.at(static_cast<std::size_t>(profile));
    }
    (tensor.input ? signature.inputs : signature.outputs).push_back(std::move(port));
  }
  return signature;
}

class TrtEngine final : public runtime::Engine {
 public:
  explicit TrtEngine(std::shared_ptr<const Program> program)
      : program_(std::move(program)),
        signature_(signature_of(program_->description, program_->state.load.profile)) {}

  const Signature& signature() const override { return signature_; }

  std::unique_ptr<runtime::Session> open(const runtime::SessionOptions& options) const override {
    const cuda::Device& device = *program_->state.device;
    const cuda::CurrentContext current(&device);
    return cuda::open_session(device, make_executable(program_, options), options);
  }

  Bytes serialize() const override {
    const auto entered = program_->state.enter();
    if (auto plan = program_->loaded->serialize()) return *plan;
    Installation& trt = *program_->state.trt;
    explain_run_failure(trt.release, "to serialise the engine", trt.log.take_errors());
  }

  runtime::EngineDetails details() const override {
    const auto entered = program_->state.enter();
    const EngineDescription& description = program_->description;
    runtime::EngineDetails details{.activation_bytes = description.activation_bytes,
                                   .inspector_json = program_->loaded->layer_json()};
    if (description.refittable)
      details.refittable_weights = program_->loaded->refittable_weights().all;
    details.layers = read_layers(details.inspector_json, program_->onnx_nodes);
    for (const EngineTensor& tensor : description.tensors) {
      if (tensor.format != "LINEAR") details.formats[tensor.name] = word_for(tensor.format);
      if (!has_range(tensor)) continue;
      details.profiles.resize(tensor.ranges.size());
      for (std::size_t index = 0; index < tensor.ranges.size(); ++index)
        details.profiles[index][tensor.name] = tensor.ranges[index];
    }
    return details;
  }

 private:
  std::shared_ptr<const Program> program_;
  Signature signature_;
};

}  // namespace

std::shared_ptr<const runtime::Engine> make_engine(const BackendState& state,
                                                   std::unique_ptr<LoadedEngine> loaded,
                                                   Names onnx_nodes) {
  EngineDescription description = loaded->describe(0);
  if (const int profile = state.load.profile; profile != 0) {
    if (profile < 0 || profile >= description.profiles) {
      reject("--use-profile {}: the engine has {}, numbered from 0", profile,
             plural(static_cast<std::size_t>(description.profiles), "profile"));
    }
    description = loaded->describe(profile);
  }
  return std::make_shared<TrtEngine>(std::make_shared<const Program>(
      state, std::move(loaded), std::move(description), std::move(onnx_nodes)));
}

}  // namespace trtdyno::tensorrt
