#include "backends/tensorrt/native/parts.hpp"
#include "core/dtype.hpp"

namespace trtdyno::tensorrt::native {
namespace {

ShapeRange range_of(const nv::ICudaEngine& engine, const EngineTensor& input, int profile) {
  const auto get = [&](nv::OptProfileSelector which) {
    const char* const name = input.name.c_str();
    return input.shape_tensor
               ? shape_values(engine, name, profile, which, element_count(input.shape))
               : shape_of(engine.getProfileShape(name, profile, which));
  };
  using enum nv::OptProfileSelector;
  return {get(kMIN), get(kOPT), get(kMAX)};
}

EngineTensor describe_tensor(const nv::ICudaEngine& engine, const char* name, int profile) {
  EngineTensor tensor{
      .name = name,
      .dtype = name_of(kDataTypes, engine.getTensorDataType(name)),
      .shape = shape_of(engine.getTensorShape(name)),
      .input = engine.getTensorIOMode(name) == nv::TensorIOMode::kINPUT,
      .on_host = engine.getTensorLocation(name) == nv::TensorLocation::kHOST,
      .shape_tensor = engine.isShapeInferenceIO(name),
      .format = name_of(kTensorFormats, TRTDYNO_EITHER(engine, getTensorFormat(name, profile),
                                                       getTensorFormat(name))),
      .vector_axis = TRTDYNO_EITHER(engine, getTensorVectorizedDim(name, profile),
                                    getTensorVectorizedDim(name))};
  if (tensor.vector_axis >= 0) {
    tensor.lanes = TRTDYNO_EITHER(engine, getTensorComponentsPerElement(name, profile),
                                  getTensorComponentsPerElement(name));
  }
  const bool ranged = tensor.input && (tensor.shape_tensor || holds(tensor.shape, -1));
  for (int index = 0; ranged && index < engine.getNbOptimizationProfiles(); ++index) {
    tensor.ranges.push_back(range_of(engine, tensor, index));
  }
  return tensor;
}

class NativeEngine final : public LoadedEngine {
 public:
  NativeEngine(std::shared_ptr<nv::ICudaEngine> engine, RefitterFactories factories)
      : engine_(std::move(engine)), factories_(std::move(factories)) {}

  EngineDescription describe(int profile) override {
    EngineDescription description{.profiles = engine_->getNbOptimizationProfiles(),
                                  .activation_bytes = static_cast<std::uint64_t>(TRTDYNO_EITHER(
                                      *engine_, getDeviceMemorySizeV2(), getDeviceMemorySize())),
                                  .refittable = engine_->isRefittable()};
    for (std::int32_t index = 0; index < engine_->getNbIOTensors(); ++index) {
      description.tensors.push_back(
          describe_tensor(*engine_, engine_->getIOTensorName(index), profile));
    }
    return description;
  }

  std::string layer_json() override {
    const std::unique_ptr<nv::IEngineInspector> inspector(engine_->createEngineInspector());
    const char* const json =
        inspector ? inspector->getEngineInformation(nv::LayerInformationFormat::kJSON) : nullptr;
    return json != nullptr ? json : "{}";
  }

  std::optional<Bytes> serialize() override { return bytes_of(engine_->serialize()); }
  RefittableWeights refittable_weights() override {
    const auto refitter = factories_.refitter(*engine_);
    if (!refitter) return {};
    const auto names = [&](auto list) {
      std::vector<const char*> found(
          static_cast<std::size_t>(std::max((*refitter.*list)(0, nullptr), 0)));
      (*refitter.*list)(static_cast<std::int32_t>(found.size()), found.data());
      return Names(found.begin(), found.end());
    };
    return {names(&nv::IRefitter::getAllWeights), names(&nv::IRefitter::getMissingWeights)};
  }

  Names refit(const Bytes& model, const std::string& path) override {
    const auto refitter = factories_.refitter(*engine_);
    const auto parser = refitter ? factories_.parser(*refitter) : nullptr;
    if (!parser) return {"the refitter did not start"};
    if (!parser->refitFromBytes(model.view().data(), model.size(), path.c_str()))
      return errors_of(*parser);
    return refitter->refitCudaEngine() ? Names() : Names{"the engine did not take the weights"};
  }

  StreamableWeights streamable_weights() override { return streamable_weights_of(*engine_); }
  bool set_weight_budget(std::int64_t bytes) override {
    return TRTDYNO_IF_OFFERED(*engine_, setWeightStreamingBudgetV2(bytes));
  }

  std::unique_ptr<Context> create_context() override { return make_context(*engine_); }

 private:
  std::shared_ptr<nv::ICudaEngine> engine_;
  RefitterFactories factories_;
};

}  // namespace

std::unique_ptr<LoadedEngine> make_loaded_engine(std::shared_ptr<nv::ICudaEngine> engine,
                                                 RefitterFactories factories) {
  return std::make_unique<NativeEngine>(std::move(engine), std::move(factories));
}

}  // namespace trtdyno::tensorrt::native
