#include "conformance/suite.hpp"

#include "core/scratch_folder.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno::test {
namespace {

/// Release 8 calls cuBLAS 11 and cuDNN 8 unless told not to, and few machines still have them.
void do_without_other_libraries(BuilderOptions& builder) {
  builder.tactic_sources = {{"cublas", false}, {"cublas-lt", false}, {"cudnn", false}};
  builder.preview_features = {{"disable-external-tactic-sources-for-core-0805", true}};
}

/// Release 8 reloads its kernels, which takes seconds, whenever no builder is alive.
void keep_a_builder(const tensorrt::Installation& trt) {
  static const auto* const kept = trt.driver->create_builder({"EXPLICIT_BATCH"}).release();
  ASSERT_NE(kept, nullptr);
}

}  // namespace

void Running::open(backends::Purpose purpose, bool only_tensorrt) {
  const std::string name = environment("TRTDYNO_BACKEND");
  options.backend.name = name.empty() ? "ort-cpu" : name;
  options.observer = heard.observer();
  if (options.backend.name.starts_with("tensorrt")) {
    options.backend.driver = environment("TRTDYNO_TEST_DRIVER");
  } else if (only_tensorrt) {
    GTEST_SKIP() << "only for TensorRT";
  }
  try {
    backend = backends::open_backend(options, purpose, nullptr, Reporter())->identity();
  } catch (const BackendError& error) {
    ASSERT_THAT(environment("TRTDYNO_TEST_REQUIRE"), IsEmpty()) << error.what();
    GTEST_SKIP() << split(error.what(), "\n").front();
  }
  // Many tests need the same few engines.
  static const ScratchFolder shared_cache;
  ::setenv("XDG_CACHE_HOME", shared_cache.path().c_str(), 1);
  if (is("tensorrt") && trt().release.major == 8) {
    do_without_other_libraries(options.recipe.builder);
    keep_a_builder(trt());
  }
}

tensorrt::Installation& Running::trt() const {
  return tensorrt::find_installation(
      is("tensorrt") ? tensorrt::Family::classic : tensorrt::Family::rtx, options.backend.driver,
      {});
}

TensorMap Running::run(const ModelText& text, const TensorMap& inputs) {
  options.inputs.tensors = inputs;
  return Inferencer(load(text)).run(inputs);
}

Result Running::bench_briefly(const Model& model, MeasureOptions measure) const {
  measure.warmup = {2};
  measure.length = {20};
  return bench(model, options, measure);
}

TensorMap Running::reference(const Model& model, const TensorMap& inputs) {
  return Inferencer(Engine::load(model, {.backend = {.name = "ort-cpu"}})).run(inputs);
}

void Running::expect_close(const TensorMap& actual, const TensorMap& expected, double tolerance) {
  ASSERT_EQ(keys_of(actual), keys_of(expected));
  for (const auto& [name, tensor] : expected) {
    EXPECT_EQ(actual.at(name).shape(), tensor.shape()) << name;
    EXPECT_LE(relative_error(actual.at(name), tensor), tolerance) << name;
  }
}

runtime::EngineDetails Running::details_of(const Engine& engine) {
  return prepare::data_of(engine).engine->details();
}

void Building::expect_refusal(const std::string& option) const {
  EXPECT_THAT(error_of([&] { build_plan(conv_net()); }), HasSubstr(option));
}

Engine Engines::load_plan(const Model& plan) const {
  return Engine::load(plan, {.backend = options.backend,
                             .load = options.load,
                             .cache = {.runtime_cache = options.cache.runtime_cache},
                             .observer = options.observer});
}

void Running::use_own_cache() const { ::setenv("XDG_CACHE_HOME", path("cache").c_str(), 1); }

ModelText tiny_net() {
  return {"(float[batch,4] x) => (float[batch,4] y) { sum = Add(x, w) y = Softmax(sum) }",
          {{"w", random_tensor({4})}}};
}

TensorMap image_batch(std::int64_t batch, std::uint64_t seed) {
  return {{"x", random_tensor({batch, 3, 16, 16}, seed)}};
}

}  // namespace trtdyno::test
