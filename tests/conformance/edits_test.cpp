// Each edit and precision, by its effect on the engine, or by its refusal where it is not offered.
#include "conformance/suite.hpp"
#include "core/cast.hpp"
#include "data/npy.hpp"

namespace trtdyno::test {
namespace {

class Edits : public Engines {
 protected:
  /// False, having seen `option` refused, where the release takes every type from the model.
  bool weakly_typed(const std::string& option) const {
    if (!trt().offer.weak_typing()) expect_refusal(option);
    return trt().offer.weak_typing();
  }

  static std::string precision_of(const Engine& engine, const std::string& node) {
    for (const runtime::EngineLayer& layer : details_of(engine).layers) {
      if (layer.name == node || holds(layer.onnx_nodes, node)) return layer.precision;
    }
    return "no such layer";
  }

  static Tensor expected_r1() {
    ModelText text = conv_net();
    text.graph =
        "(float[1,3,16,16] x) => (float[1,32,16,16] r1) { c1 = Conv <pads = [1, 1, 1, 1]> (x, w1) "
        "r1 = Relu(c1) }";
    return reference(make_model(text), image_batch(1)).at("r1");
  }

  NetworkEdits& edits = options.recipe.edits;
};

/// Heavy enough that a narrower type is always the quickest.
ModelText heavy_net() {
  return {R"((float[16,128,32,32] x) => (float[16,128,32,32] y) {
               a = Conv <pads = [1, 1, 1, 1]> (x, w)
               b = Conv <pads = [1, 1, 1, 1]> (a, w)
               y = Conv <pads = [1, 1, 1, 1]> (b, w)
             })",
          {{"w", random_tensor({128, 128, 3, 3}, 1, 0.03)}}};
}

TEST_F(Edits, OutputsAreMarkedAndExcluded) {
  edits = {.mark_outputs = {"*"}, .exclude_outputs = {"c*", "y"}};
  const TensorMap outputs = run(conv_net(), image_batch(1));
  EXPECT_THAT(keys_of(outputs), UnorderedElementsAre("r1", "pooled", "flat"));
  EXPECT_LE(relative_error(outputs.at("r1"), expected_r1()), kTolerance);
}

TEST_F(Edits, ADebugTensorIsReturnedWithoutBeingAnOutput) {
  edits.debug_tensors = {"r1"};
  if (!trt().offer.debug_tensors) {
    expect_refusal("--debug-tensor");
    return;
  }
  const Engine engine = load(conv_net());
  EXPECT_THAT(keys_of(Inferencer(engine).run(image_batch(1))), ElementsAre("y"));
  const TensorMap all = Inferencer(engine, {.debug_tensors = true}).run(image_batch(1));
  if (is("tensorrt-rtx") && !all.contains("r1")) {
    EXPECT_THAT(heard.warnings, Contains(HasSubstr("--debug-tensor")));
    return;
  }
  ASSERT_THAT(keys_of(all), ElementsAre("r1", "y"));
  EXPECT_LE(relative_error(all.at("r1"), expected_r1()), kTolerance);
}

TEST_F(Edits, UnfusedTensorsBecomeDebugTensors) {
  edits.debug_unfused = true;
  if (!trt().offer.debug_unfused) {
    expect_refusal("--debug-unfused");
    return;
  }
  EXPECT_GT(Inferencer(load(conv_net()), {.debug_tensors = true}).run(image_batch(1)).size(), 1U);
}

TEST_F(Edits, Fp16RunsLayersInHalfButForThoseThatAreHeld) {
  options.recipe = {
      .precision = "fp16", .builder = options.recipe.builder, .precision_method = "builder"};
  if (!weakly_typed("--precision-method builder")) return;
  EXPECT_EQ(precision_of(load(heavy_net()), "b_node"), "float16");
  edits.layer_precisions = {{"b_node", DType::float32}};
  edits.tensor_types = {{"b", DType::float32}};
  EXPECT_EQ(precision_of(load(heavy_net()), "b_node"), "float32");
}

TEST_F(Edits, ATimingOnlyEngineRunsInInt8AndSaysSo) {
  options.recipe.precision = "fp16+int8";
  options.recipe.timing_only = true;
  options.recipe.precision_method = "builder";
  if (!weakly_typed("--precision-method builder")) return;
  const Model plan = build_plan(heavy_net());
  plan.save(path("int8.engine"));
  const Engine engine = load_plan(Model::from_file(path("int8.engine")));
  EXPECT_EQ(precision_of(engine, "b_node"), "int8");
  const Result result = bench(engine, {}, {.length = {10}});
  EXPECT_TRUE(result.precision.timing_only);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("timing-only")));
}

TEST_F(Edits, ATensorsTypeIsSet) {
  options.recipe.precision = trt().offer.weak_typing() ? "fp16" : "";
  edits.tensor_types = {{"y", DType::float16}};
  if (!weakly_typed("--tensor-type")) return;
  const TensorMap inputs{{"x", random_tensor({1, 4})}};
  const TensorMap outputs = run(tiny_net(), inputs);
  EXPECT_EQ(outputs.at("y").dtype(), DType::float16);
  expect_close(outputs, reference(make_model(tiny_net()), inputs), kHalfTolerance);
}

TEST_F(Edits, TensorsInOtherFormatsKeepTheirValues) {
  const ModelText text{"(float16[2,3,5,5] x) => (float16[2,10,5,5] y) { y = Conv(x, w) }",
                       {{"w", cast(random_tensor({10, 3, 1, 1}), DType::float16)}}};
  const TensorMap inputs{{"x", cast(random_tensor({2, 3, 5, 5}, 1), DType::float16)}};
  edits.tensor_formats = {{"x", {"hwc8"}}, {"y", {"chw2"}}};
  const Engine engine = load(text);
  EXPECT_THAT(details_of(engine).formats,
              ElementsAre(testing::Pair("x", "hwc8"), testing::Pair("y", "chw2")));
  expect_close(Inferencer(engine).run(inputs), reference(make_model(text), inputs), kHalfTolerance);
}

TEST_F(Edits, AStronglyTypedEngineKeepsTheModelsTypes) {
  options.recipe.parse.strongly_typed = true;
  if (trt().release.major == 8) {
    expect_refusal("--strongly-typed");
    return;
  }
  EXPECT_EQ(precision_of(load(heavy_net()), "b_node"), "float32");
  options.recipe.precision = "fp16";
  EXPECT_EQ(precision_of(load(heavy_net()), "b_node"), "float16");
}

}  // namespace
}  // namespace trtdyno::test
