// The parts of the library that hand TensorRT's own objects to the caller, or take them.
#include <NvInfer.h>

#include "conformance/suite.hpp"
#include "core/shared_library.hpp"

namespace trtdyno::test {
namespace {

namespace nv = nvinfer1;

void add_negation(nv::INetworkDefinition& network) {
  nv::ITensor* const input = network.addInput("x", nv::DataType::kFLOAT, nv::Dims2(1, 2));
  nv::ITensor* const output = network.addUnary(*input, nv::UnaryOperation::kNEG)->getOutput(0);
  output->setName("y");
  network.markOutput(*output);
}

struct Quiet final : nv::ILogger {
  void log(Severity /*severity*/, const char* /*message*/) noexcept override {}
};

TEST_F(Building, CallbacksSeeTheOptionsAndBypassTheCache) {
  int layers = 0;
  std::size_t workspace = 0;
  options.recipe.builder.memory_pools = {{"workspace", 1 << 26}};
  options.recipe.edits.on_network = [&](nv::INetworkDefinition& network) {
    layers += network.getNbLayers();
  };
  options.recipe.builder.on_config = [&](nv::IBuilderConfig& config) {
    workspace = config.getMemoryPoolLimit(nv::MemoryPoolType::kWORKSPACE);
  };
  use_own_cache();
  build_plan(tiny_net());
  EXPECT_GE(layers, 2);
  EXPECT_EQ(workspace, 1U << 26U);
  EXPECT_THAT(list_folder(path("cache/trtdyno/engines")), IsEmpty());
}

TEST_F(Engines, ANetworkIsMadeWithoutOnnx) {
  const Model plan = Network::empty(options).edit({.on_network = add_negation}).build();
  const TensorMap outputs =
      Inferencer(load_plan(plan)).run({{"x", tensor_of(DType::float32, {1, 2}, {1, -2})}});
  EXPECT_THAT(values_of(outputs.at("y")), ElementsAre(-1, 2));
}

/// Loads plans as a program that knows nothing of trtdyno would.
class OwnEngine : public Engines {
 protected:
  std::unique_ptr<nv::ICudaEngine> deserialize(const Model& plan) {
    static Quiet logger;
    auto* const create =
        SharedLibrary(backend.library)
            .get<nv::IRuntime*(nv::ILogger*, std::int32_t)>("createInferRuntime_INTERNAL");
    if (!runtime_) runtime_.reset(create(&logger, NV_TENSORRT_VERSION));
    return std::unique_ptr<nv::ICudaEngine>(
        runtime_->deserializeCudaEngine(plan.bytes().data(), plan.bytes().size()));
  }

 private:
  std::unique_ptr<nv::IRuntime> runtime_;
};

TEST_F(OwnEngine, IsAdoptedRunAndMeasured) {
  const auto own = deserialize(build_plan(tiny_net()));
  ASSERT_NE(own, nullptr);
  const TensorMap inputs{{"x", random_tensor({1, 4})}};
  const Engine engine = Engine::adopt(*own, {.backend = options.backend});
  expect_close(Inferencer(engine).run(inputs), reference(make_model(tiny_net()), inputs));
  EXPECT_EQ(present(bench(engine, {}, {.length = {10}}).latency_ms).count, 10U);
}

}  // namespace
}  // namespace trtdyno::test
