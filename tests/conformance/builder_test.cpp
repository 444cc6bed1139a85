// Each builder option, by its effect, or by its refusal where it is not offered.
//
// TensorRT-RTX's builds are repeatable, so a changed plan shows an effect with no GPU. TensorRT's
// are not, so there the effect is read from the engine, its outputs or the builder's log.
#include "backends/cuda/device.hpp"
#include "conformance/suite.hpp"
#include "core/cast.hpp"
#include "data/npy.hpp"

namespace trtdyno::test {
namespace {

class Builder : public Building {
 protected:
  Builder() { options.cache.engines = false; }

  std::string plan_of(const ModelText& text) const {
    return std::string(as_text(build_plan(text).bytes()));
  }

  std::string log_of(const ModelText& text) {
    heard.log.clear();
    build_plan(text);
    return heard.log;
  }

  BuilderOptions& builder = options.recipe.builder;
};

class BuiltEngine : public Builder {
 protected:
  void SetUp() override { open(backends::Purpose::run, true); }
};

/// Two of every four input channels have zero weights.
ModelText sparse_net() {
  Tensor weights = cast(random_tensor({128, 128, 3, 3}), DType::float16);
  for (std::size_t index = 0; index < weights.size(); ++index) {
    if (index / 9 % 4 < 2) weights.set(index, 0);
  }
  return {"(float16[8,128,32,32] x) => (float16[8,128,30,30] y) { y = Conv(x, w) }",
          {{"w", weights}}};
}

TEST_F(Builder, TheOptimisationLevelReachesTheOptimiser) {
  builder.optimization_level = 0;
  if (!trt().offer.optimization_level) {
    expect_refusal("--opt-level");
    return;
  }
  EXPECT_THAT(log_of(conv_net()), HasSubstr("optimization level 0"));
  builder.optimization_level = 4;
  EXPECT_THAT(log_of(conv_net()), Not(HasSubstr("optimization level 0")));
}

TEST_F(Builder, AWorkspaceLimitRulesOutTactics) {
  ModelText text{"(float[64,65536] x) => (float[64,1000] y) { y, where = TopK(x, k) }",
                 {{"k", tensor_of(DType::int64, {1}, {1000})}}};
  if (is("tensorrt-rtx")) text = conv_net("256");
  build_plan(text);
  builder.memory_pools = {{"workspace", 1024}};
  EXPECT_THAT(error_of<Error>([&] { build_plan(text); }), HasSubstr("workspace"));
}

TEST_F(Builder, TargetGpusAreRtxsAndHardwareCompatibilityIsNot) {
  if (!is("tensorrt-rtx")) {
    builder.target_gpus = {"sm89"};
    expect_refusal("--target-gpu");
    return;
  }
  const std::string portable = plan_of(conv_net());
  ASSERT_TRUE(plan_of(conv_net()) == portable);
  builder.target_gpus = {"sm89"};
  EXPECT_FALSE(plan_of(conv_net()) == portable);
  builder.hardware_compatibility = "ampere-plus";
  expect_refusal("--hardware-compatible");
}

TEST_F(Builder, AVersionCompatibleEngineMayLeaveOutItsRuntime) {
  builder.version_compatible = builder.exclude_lean_runtime = true;
  if (!trt().offer.has("BuilderFlag", "VERSION_COMPATIBLE")) {
    expect_refusal("--version-compatible");
    return;
  }
  const std::string compatible = plan_of(conv_net());
  builder.version_compatible = builder.exclude_lean_runtime = false;
  EXPECT_FALSE(plan_of(conv_net()) == compatible);
}

TEST_F(Builder, InstanceNormIsALayerOrAPlugin) {
  const ModelText text{
      "(float[1,2,4,4] x) => (float[1,2,4,4] y) { y = InstanceNormalization(x, scale, scale) }",
      {{"scale", random_tensor({2})}}};
  options.recipe.parse.instance_norm = "native";
  if (trt().offer.has("OnnxParserFlag", "NATIVE_INSTANCENORM")) {
    EXPECT_THAT(Network::parse(make_model(text), options).to_text(), HasSubstr("(NORMALIZATION)"));
  } else {
    expect_refusal("--instance-norm");
  }
  options.recipe.parse.instance_norm = "plugin";
  if (is("tensorrt-rtx")) expect_refusal("--instance-norm");
}

TEST_F(Builder, SparsityOffersSparseKernels) {
  if (is("tensorrt-rtx")) GTEST_SKIP() << "TensorRT-RTX builds the same plan";
  EXPECT_THAT(log_of(sparse_net()), Not(HasSubstr("_sparse_")));
  builder.sparsity = true;
  EXPECT_THAT(log_of(sparse_net()), HasSubstr("_sparse_"));
}

TEST_F(Builder, ATacticSourceBringsItsLibraryIn) {
  if (trt().release.major != 8) GTEST_SKIP() << "only release 8 calls cuDNN";
  const auto mentions_cudnn = [&] {
    heard.log.clear();
    try {
      build_plan(conv_net());
    } catch (const Error& error) {
      return contains(error.what(), "libcudnn");
    }
    return contains(heard.log, "Using cuDNN");
  };
  EXPECT_FALSE(mentions_cudnn());
  builder.tactic_sources["cudnn"] = true;
  builder.preview_features.clear();
  EXPECT_TRUE(mentions_cudnn());
}

TEST_F(Builder, WhatRtxTakesAndDoesNotActOnIsWarnedOf) {
  if (!is("tensorrt-rtx")) GTEST_SKIP() << "only for TensorRT-RTX";
  const std::string plain = plan_of(sparse_net());
  builder = {.sparsity = true, .direct_io = true, .tactic_sources = {{"jit-convolutions", false}}};
  EXPECT_TRUE(plan_of(sparse_net()) == plain);
  EXPECT_THAT(heard.warnings, ElementsAre(HasSubstr("--sparsity"), HasSubstr("--direct-io"),
                                          HasSubstr("--tactic-source")));
}

TEST_F(Builder, OneNetworkBuildsForOneShapeAndThenAnother) {
  Network network = Network::parse(make_model(tiny_net()), options);
  for (const std::int64_t batch : {2, 3}) {
    builder.profiles = {{{"x", {{batch, 4}, {batch, 4}, {batch, 4}}}}};
    const Model plan = network.configure(builder).build();
    EXPECT_EQ(present(runtime::data_of(plan).manifest).options.at("profile"),
              "x:" + format_shape({batch, 4}));
    EXPECT_THAT(network.to_text(), HasSubstr("x: float32 ?x4"));
  }
}

TEST_F(Builder, APreviewFeatureIsTurnedOnOrOff) {
  if (trt().release.major != 8)
    GTEST_SKIP() << "no preview feature of this release shows in a small engine";
  builder.profiles = {{{"x", {{1, 4}, {2, 4}, {4, 4}}}}};
  for (const bool on : {false, true}) {
    builder.preview_features["faster-dynamic-shapes-0805"] = on;
    EXPECT_EQ(contains(log_of(tiny_net()), "Using kFASTER_DYNAMIC_SHAPES_0805"), on);
  }
}

TEST_F(BuiltEngine, DirectIoForbidsReformatting) {
  if (is("tensorrt-rtx")) GTEST_SKIP() << "TensorRT-RTX builds the same plan";
  const ModelText text{"(float[8,128,32,32] x) => (float[8,128,28,28] y) { y = Conv(x, w) }",
                       {{"w", random_tensor({128, 128, 5, 5})}}};
  const auto layer_types = [&] {
    Names types;
    for (const runtime::EngineLayer& layer : details_of(load(text)).layers)
      types.push_back(layer.type);
    return types;
  };
  EXPECT_THAT(layer_types(), Contains("Reformat"));
  builder.direct_io = true;
  EXPECT_THAT(layer_types(), Not(Contains("Reformat")));
}

TEST_F(BuiltEngine, WithoutTf32AProductIsExact) {
  const ModelText text{"(float[1024,1024] x) => (float[1024,1024] y) { y = MatMul(x, w) }",
                       {{"w", random_tensor({1024, 1024})}}};
  const TensorMap inputs{{"x", random_tensor({1024, 1024}, 1)}};
  const Tensor expected = reference(make_model(text), inputs).at("y");
  const double with_tf32 = relative_error(run(text, inputs).at("y"), expected);
  builder.tf32 = false;
  const double without = relative_error(run(text, inputs).at("y"), expected);
  if (is("tensorrt-rtx")) {
    EXPECT_THAT(heard.warnings, Contains(HasSubstr("--no-tf32")));
    return;
  }
  EXPECT_LT(without, 1e-5);
  if (cuda::find_device({}).capability[0] != '7') {
    EXPECT_GT(with_tf32, 1e-5);
  }
}

TEST_F(BuiltEngine, VerbosityDecidesWhatInspectCanShow) {
  const auto precisions = [&] {
    Names found;
    for (const runtime::EngineLayer& layer : details_of(load(tiny_net())).layers)
      found.push_back(layer.precision);
    return found;
  };
  EXPECT_THAT(precisions(), Contains("float32"));
  builder.profiling_verbosity = "names";
  EXPECT_THAT(precisions(), AllOf(Not(IsEmpty()), Each("")));
}

}  // namespace
}  // namespace trtdyno::test
