// Every backend gives the CPU's outputs.
#include <fmt/format.h>

#include "conformance/suite.hpp"
#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "data/npy.hpp"

namespace trtdyno::test {
namespace {

using enum DType;

TEST_F(Running, AConvolutionalNetwork) {
  expect_close(run(conv_net(), image_batch(2)), reference(make_model(conv_net()), image_batch(2)));
}

TEST_F(Running, SeveralInputsAndOutputsOfDifferentTypes) {
  const ModelText text{
      R"((float[2,2] a, int32[3] ids, bool[2,2] keep) => (float[3,2] rows, float[2,2] kept, bool[2,2] positive) {
                            rows = Gather(a, ids)
                            negated = Neg(a)
                            kept = Where(keep, a, negated)
                            positive = Greater(a, negated)
                          })"};
  const TensorMap outputs = run(text, {{"a", tensor_of(float32, {2, 2}, {1, -2, 3, 4})},
                                       {"ids", tensor_of(int32, {3}, {1, 1, 0})},
                                       {"keep", tensor_of(boolean, {2, 2}, {1, 0, 0, 1})}});
  EXPECT_THAT(values_of(outputs.at("rows")), ElementsAre(3, 4, 3, 4, 1, -2));
  EXPECT_THAT(values_of(outputs.at("kept")), ElementsAre(1, 2, -3, 4));
  EXPECT_THAT(values_of(outputs.at("positive")), ElementsAre(1, 0, 1, 1));
}

class EachType : public Running,
                 public testing::WithParamInterface<std::pair<const char*, DType>> {};

TEST_P(EachType, GoesInAndComesOut) {
  const auto [spelling, dtype] = GetParam();
  if (is_tensorrt() && trt().release.major == 8 && (dtype == bfloat16 || dtype == int8))
    GTEST_SKIP() << "release 8 casts no such type";
  const ModelText text{
      fmt::format("({0}[4] x, float[4] z) => (float[4] y, {0}[4] back) {{ y = Cast <to = 1> (x) "
                  "back = Cast <to = {1}> (z) }}",
                  spelling, traits(dtype).onnx)};
  const std::vector<double> values =
      dtype == boolean ? std::vector<double>{1, 0, 0, 1} : std::vector<double>{3, 0, 100, 7};
  const TensorMap outputs =
      run(text, {{"x", tensor_of(dtype, {4}, values)}, {"z", tensor_of(float32, {4}, values)}});
  EXPECT_EQ(values_of(outputs.at("y")), values);
  EXPECT_EQ(values_of(outputs.at("back")), values);
}

INSTANTIATE_TEST_SUITE_P(Tensors, EachType,
                         testing::Values(std::pair{"float16", float16},
                                         std::pair{"bfloat16", bfloat16}, std::pair{"int8", int8},
                                         std::pair{"uint8", uint8}, std::pair{"int32", int32},
                                         std::pair{"int64", int64}, std::pair{"bool", boolean}),
                         [](const auto& instance) { return instance.param.first; });

TEST_F(Running, ShapesMayChangeBetweenCalls) {
  if (is_tensorrt())
    options.recipe.builder.profiles = {{{"x", {{1, 3, 16, 16}, {2, 3, 16, 16}, {8, 3, 16, 16}}}}};
  Inferencer inferencer(load(conv_net()));
  for (const std::int64_t batch : {2, 8, 1, 2}) {
    const TensorMap inputs = image_batch(batch, static_cast<std::uint64_t>(batch));
    expect_close(inferencer.run(inputs), reference(make_model(conv_net()), inputs));
  }
}

TEST_F(Running, AnOutputsShapeMayDependOnTheData) {
  const ModelText text{"(float[6] x) => (int64[1,n] where) { where = NonZero(x) }"};
  if (is("tensorrt-rtx")) GTEST_SKIP() << "TensorRT-RTX has no NonZero";
  Inferencer inferencer(load(text));
  const auto positions = [&](const std::vector<double>& values) {
    return values_of(inferencer.run({{"x", tensor_of(float32, {6}, values)}}).at("where"));
  };
  EXPECT_THAT(positions({0, 1, 0, 0, 0, 2}), ElementsAre(1, 5));
  EXPECT_THAT(positions({1, 1, 1, 0, 1, 1}), ElementsAre(0, 1, 2, 4, 5));
  EXPECT_THAT(positions({0, 0, 0, 0, 0, 0}), IsEmpty());
  options.inputs.generated = true;
  EXPECT_FALSE(present(bench_briefly(make_model(text), {.copies = on_gpu()}).mode).cuda_graph);
}

TEST_F(Running, AnInputsValuesMaySetShapes) {
  const ModelText text{
      "(float[1,1] x, int64[2] size) => (float[a,b] y) { doubled = Add(x, x) y = Expand(doubled, "
      "size) }"};
  if (is_tensorrt()) options.recipe.builder.profiles = {{{"size", {{1, 1}, {2, 2}, {4, 4}}}}};
  Inferencer inferencer(load(text));
  for (const double rows : {2, 4}) {
    const TensorMap inputs{{"x", tensor_of(float32, {1, 1}, {rows})},
                           {"size", tensor_of(int64, {2}, {rows, 3})}};
    expect_close(inferencer.run(inputs), reference(make_model(text), inputs));
  }
}

TEST_F(Running, Scalars) {
  const ModelText text{
      "(float x, float[2] v) => (float y, float[2] w) { y = Mul(x, x) w = Mul(x, v) }"};
  const TensorMap outputs =
      run(text, {{"x", tensor_of(float32, {}, {3})}, {"v", tensor_of(float32, {2}, {1, 2})}});
  EXPECT_THAT(outputs.at("y").shape(), IsEmpty());
  EXPECT_THAT(values_of(outputs.at("y")), ElementsAre(9));
  EXPECT_THAT(values_of(outputs.at("w")), ElementsAre(3, 6));
}

TEST_F(Running, AnEmptyInput) {
  const ModelText text{
      "(float[n] past, float[2] x) => (float[m] y) { joined = Concat <axis = 0> (past, x) y = "
      "Neg(joined) }"};
  const TensorMap outputs =
      run(text, {{"past", Tensor(float32, {0})}, {"x", tensor_of(float32, {2}, {1, 2})}});
  EXPECT_THAT(values_of(outputs.at("y")), ElementsAre(-1, -2));
}

TEST_F(Running, ExternalWeightsBeyondTwoGigabytes) {
  save_with_external_weights(conv_net(), path("model.onnx"), std::uint64_t{5} << 29U);
  const TensorMap expected = reference(make_model(conv_net()), image_batch(1));
  expect_close(
      Inferencer(Engine::load(Model::from_file(path("model.onnx")), options)).run(image_batch(1)),
      expected);

  options.cache.engines = false;
  const Bytes bytes = read_file(path("model.onnx"));
  const Model from_bytes = Model::from_bytes({bytes.view().begin(), bytes.view().end()}, path(""));
  expect_close(Inferencer(Engine::load(from_bytes, options)).run(image_batch(1)), expected);
}

TEST_F(Running, AnOldOpsetWithWeightsAmongItsInputs) {
  const ModelText text{"(float[2] x, float[2] w) => (float[2] y) { sum = Add(x, w) y = Relu(sum) }",
                       {{"w", tensor_of(float32, {2}, {1, -5})}},
                       6,
                       3};
  EXPECT_THAT(values_of(run(text, {{"x", tensor_of(float32, {2}, {1, 2})}}).at("y")),
              ElementsAre(2, 0));
}

TEST_F(Running, RealSqueezeNets) {
  for (const char* file : {"models/squeezenet1_1_fp32.onnx", "models/SqueezeNet_fp16.onnx"}) {
    if (!path_exists(shared_data(file))) GTEST_SKIP() << shared_data(file) << " is absent";
    const Model model = Model::from_file(shared_data(file));
    const Engine engine = Engine::load(model, options);
    const TensorInfo input = engine.inputs().front();
    const TensorMap inputs{{input.name, cast(random_tensor({1, 3, 224, 224}), input.dtype)}};
    expect_close(Inferencer(engine).run(inputs), reference(model, inputs), kHalfTolerance);
  }
}

TEST_F(Running, AnUnknownOperatorIsNamed) {
  const std::string error =
      error_of([&] { load({"(float[2] x) => (float[2] y) { y = test.Mystery(x) }"}); });
  EXPECT_THAT(error, AllOf(HasSubstr("test.Mystery"), HasSubstr("--plugin")));
}

TEST_F(Running, WrongInputsAreRefused) {
  Inferencer inferencer(load(conv_net("1")));
  EXPECT_THAT(error_of([&] { inferencer.run({}); }), HasSubstr("\"x\" is missing"));
  EXPECT_THAT(error_of([&] { inferencer.run(image_batch(2)); }), HasSubstr("does not fit"));
  EXPECT_THAT(error_of([&] { inferencer.run({{"x", Tensor(int32, {1, 3, 16, 16})}}); }),
              HasSubstr("takes float32"));
  EXPECT_EQ(inferencer.run(image_batch(1)).at("y").shape(), (Shape{1, 10}));
}

TEST_F(Running, TooLittleMemoryIsAClearError) {
  const ModelText text{
      "(float[1,1,1] x) => (float[400000,1000,1000] y) { wide = Expand(x, size) y = Exp(wide) }",
      {{"size", tensor_of(int64, {3}, {400000, 1000, 1000})}}};
  const std::string error =
      lowercase(error_of<Error>([&] { run(text, {{"x", Tensor(float32, {1, 1, 1})}}); }));
  EXPECT_THAT(error, testing::AnyOf(HasSubstr("memory"), HasSubstr("volume")));
}

}  // namespace
}  // namespace trtdyno::test
