#include "conformance/suite.hpp"
#include "data/npy.hpp"

namespace trtdyno::test {
namespace {

class Precisions : public Running {
 protected:
  /// Expects the outputs to match FP32's within that precision's limits.
  Precision checked(const std::string& precision, const std::string& method = "graph") {
    options.recipe.precision = precision;
    options.recipe.precision_method = method;
    const Result result = check(make_model(conv_net()), options);
    EXPECT_TRUE(present(result.check).passed) << to_text(result);
    return result.precision;
  }

  void calibrate() {
    options.recipe.calibration.data = write("calib.npy", data::encode_npy(image_batch(32).at("x")));
  }

  void expect_match_in_int8(const ModelText& text, const Shape& samples) {
    options.recipe.precision = "int8";
    options.recipe.calibration.data =
        write("calib.npy", data::encode_npy(random_tensor(samples, 4)));
    const Result result = check(make_model(text), options);
    EXPECT_TRUE(present(result.check).passed) << to_text(result);
  }

  bool is_release_8() const { return is("tensorrt") && trt().release.major == 8; }
};

TEST_F(Precisions, Fp16InTheGraph) {
  EXPECT_THAT(keys_of(present(checked("fp16").conversion).nodes), ElementsAre("fp16"));
}

TEST_F(Precisions, Bf16InTheGraph) {
  if (!is_tensorrt() || is_release_8()) GTEST_SKIP() << "this backend lacks BF16 kernels";
  EXPECT_THAT(keys_of(present(checked("bf16").conversion).nodes), ElementsAre("bf16"));
}

TEST_F(Precisions, Int8InTheGraph) {
  if (is("tensorrt-rtx") && trt().release.minor < 7)
    GTEST_SKIP() << "this release builds no INT8 convolutions";
  calibrate();
  EXPECT_THAT(keys_of(present(checked("int8").conversion).nodes), Contains("int8"));
}

TEST_F(Precisions, AGainForEachChannelMayComeBeforeQdq) {
  if (on_gpu()) options.recipe.precision = "fp16";
  const TensorMap inputs{{"x", random_tensor({4, 32, 8, 8})}};
  Tensor scales(DType::float32, {32});
  for (std::size_t channel = 0; channel < scales.size(); ++channel) scales.set(channel, 0.03);
  for (const std::string activation : {"a = Relu(c)", "gate = Sigmoid(c)  a = Mul(c, gate)"}) {
    const ModelText text{
        R"((float[4,32,8,8] x) => (float[4,32,6,6] y) { c = Conv<kernel_shape = [1, 1]>(x, w1) )" +
            activation + R"(
          m = Mul(a, gains)  q = QuantizeLinear(m, s, z)  d = DequantizeLinear(q, s, z)
          wq = QuantizeLinear<axis = 0>(w2, ws, wz)  wd = DequantizeLinear<axis = 0>(wq, ws, wz)
          y = Conv<kernel_shape = [3, 3], group = 32>(d, wd) })",
        {{"w1", random_tensor({32, 32, 1, 1}, 1, 0.2)},
         {"gains", random_tensor({32, 1, 1}, 2)},
         {"s", tensor_of(DType::float32, {}, {0.02})},
         {"z", Tensor(DType::int8, {})},
         {"w2", random_tensor({32, 1, 3, 3}, 3)},
         {"ws", scales},
         {"wz", Tensor(DType::int8, {32})}}};
    expect_close(run(text, inputs), reference(make_model(text), inputs), 0.05);
  }
}

TEST_F(Precisions, SqueezeAndExcitationInInt8) {
  if (is("tensorrt-rtx") && trt().release.minor < 7)
    GTEST_SKIP() << "this release builds no INT8 convolutions";
  const ModelText text{R"((float[2,32,18,18] x) => (float[2,32,16,16] y) {
      c = Conv<group = 32>(x, w1)  s = Sigmoid(c)  a = Mul(c, s)
      m = ReduceMean<axes = [2, 3]>(a)  e = Conv(m, w2)  gate = Sigmoid(e)
      g = Mul(a, gate)  y = Conv(g, w3) })",
                       {{"w1", random_tensor({32, 1, 3, 3}, 1)},
                        {"w2", random_tensor({32, 32, 1, 1}, 2)},
                        {"w3", random_tensor({32, 32, 1, 1}, 3, 0.2)}}};
  expect_match_in_int8(text, {32, 32, 18, 18});
}

TEST_F(Precisions, AMeanInFp32FollowsAnInt8Convolution) {
  if (is("tensorrt-rtx") && trt().release.minor < 7)
    GTEST_SKIP() << "this release builds no INT8 convolutions";
  expect_match_in_int8({R"((float[2,32,18,18] x) => (float[2,32,1,1] y) {
      c = Conv(x, w)  r = Relu(c)  y = ReduceMean<axes = [2, 3]>(r) })",
                        {{"w", random_tensor({32, 32, 3, 3}, 1, 0.1)}}},
                       {32, 32, 18, 18});
}

TEST_F(Precisions, AttentionInInt8) {
  expect_match_in_int8({R"((float[2,128,128] x) => (float[2,128,128] y) {
      heads = Constant<value = int64[4] {2, 128, 2, 64}>()
      tokens = Constant<value = int64[3] {2, 128, 128}>()  c = Constant<value = float {0.125}>()
      q0 = MatMul(x, wq)  q1 = Reshape(q0, heads)  q = Transpose<perm = [0, 2, 1, 3]>(q1)
      k0 = MatMul(x, wk)  k1 = Reshape(k0, heads)  k = Transpose<perm = [0, 2, 3, 1]>(k1)
      v0 = MatMul(x, wv)  v1 = Reshape(v0, heads)  v = Transpose<perm = [0, 2, 1, 3]>(v1)
      s = MatMul(q, k)  t = Mul(s, c)  p = Softmax<axis = -1>(t)  a = MatMul(p, v)
      b = Transpose<perm = [0, 2, 1, 3]>(a)  m = Reshape(b, tokens)  y = MatMul(m, wv) })",
                        {{"wq", random_tensor({128, 128}, 1, 0.3)},
                         {"wk", random_tensor({128, 128}, 2, 0.3)},
                         {"wv", random_tensor({128, 128}, 3, 0.3)}}},
                       {32, 128, 128});
}

TEST_F(Precisions, ABlockAsPyTorchExportsItInInt8) {
  expect_match_in_int8({R"((float[2,128,128] x) => (float[2,128,128] y) {
      heads = Constant<value = int64[4] {2, 128, 2, 64}>()
      tokens = Constant<value = int64[3] {2, 128, 128}>()  c = Constant<value = float {0.35}>()
      zero = Constant<value = float {0}>()  lowest = Constant<value = float {-1e30}>()
      kept = Less(keys, c)  mask = Where(kept, zero, lowest)
      q0 = MatMul(x, w)  q1 = Reshape(q0, heads)  q2 = Transpose<perm = [0, 2, 1, 3]>(q1)
      k0 = MatMul(x, wk)  k1 = Reshape(k0, heads)  k2 = Transpose<perm = [0, 2, 3, 1]>(k1)
      v0 = MatMul(x, wv)  v1 = Reshape(v0, heads)  v = Transpose<perm = [0, 2, 1, 3]>(v1)
      q = Mul(q2, c)  k = Mul(k2, c)  s = MatMul(q, k)  t = Add(s, mask)  p = Softmax<axis = -1>(t)
      bad = IsNaN(p)  shares = Where(bad, zero, p)  a = MatMul(shares, v)
      b = Transpose<perm = [0, 2, 1, 3]>(a)  m = Reshape(b, tokens)  o = MatMul(m, w)  r = Add(o, x)
      up = MatMul(r, wk)  active = Relu(up)  down = MatMul(active, wv)  y = Add(down, r) })",
                        {{"w", random_tensor({128, 128}, 1, 0.3)},
                         {"wk", random_tensor({128, 128}, 2, 0.3)},
                         {"wv", random_tensor({128, 128}, 3, 0.3)},
                         {"keys", random_tensor({2, 1, 1, 128}, 5)}}},
                       {32, 128, 128});
}

TEST_F(Precisions, AttentionWithNoHeadsBesideInt8) {
  expect_match_in_int8({R"((float[2,128,64] x) => (float[2,128,64] y) {
      q = MatMul(x, wq)  k = MatMul(x, wk)  v = MatMul(x, wv)  t = Transpose<perm = [0, 2, 1]>(k)
      s = MatMul(q, t)  p = Softmax<axis = -1>(s)  y = MatMul(p, v) })",
                        {{"wq", random_tensor({64, 64}, 1, 0.25)},
                         {"wk", random_tensor({64, 64}, 2, 0.25)},
                         {"wv", random_tensor({64, 64}, 3, 0.25)}}},
                       {32, 128, 64});
}

TEST_F(Precisions, Int8ByTheBuilderWithOurRanges) {
  if (!is("tensorrt") || !trt().offer.weak_typing())
    GTEST_SKIP() << "only TensorRT 8 and 10 take ranges";
  calibrate();
  EXPECT_EQ(checked("int8", "builder").method, "builder");
}

TEST_F(Precisions, TheBuilderKeepsOurRules) {
  if (!is("tensorrt") || !trt().offer.weak_typing())
    GTEST_SKIP() << "only TensorRT 8 and 10 choose precisions";
  options.recipe.precision = "fp16";
  options.recipe.precision_method = "builder";
  // Each square is past FP16's largest number.
  const ModelText length{R"((float[8,256] x) => (float[8,256] y) {
      k = Constant<value = float {1000}>()  a = Mul(x, k)  s = Mul(a, a)
      m = ReduceMean<axes = [-1]>(s)  r = Sqrt(m)  y = Div(a, r) })"};
  const Result result = check(make_model(length), options);
  EXPECT_TRUE(present(result.check).passed) << to_text(result);
}

TEST_F(Precisions, Fp8InTheGraph) {
  if (!is_tensorrt() || is_release_8()) GTEST_SKIP() << "this backend lacks FP8 kernels";
  calibrate();
  EXPECT_THAT(keys_of(present(checked("fp8").conversion).nodes), Contains("fp8"));
}

TEST_F(Precisions, Fp8ProductsDoNotOverflow) {
  if (!is_tensorrt() || is_release_8()) GTEST_SKIP() << "this backend lacks FP8 kernels";
  const ModelText text{
      "(float[2,50,256] x) => (float[2,50,256] y) { h = MatMul(x, u) r = Relu(h) y = MatMul(r, v) "
      "}",
      {{"u", random_tensor({256, 512}, 1, 0.1)}, {"v", random_tensor({512, 256}, 2, 0.1)}}};
  options.recipe.precision = "fp8";
  options.recipe.calibration.data =
      write("calib.npy", data::encode_npy(random_tensor({32, 50, 256}, 3, 4)));
  const Result result = check(make_model(text), options);
  EXPECT_TRUE(present(result.check).passed) << to_text(result);
}

TEST_F(Precisions, TheBestIsOneThatMatches) {
  EXPECT_THAT(checked("best", "").chosen, Not(IsEmpty()));
  EXPECT_THAT(heard.notes, Contains(HasSubstr("best: the model as it is takes")));
}

}  // namespace
}  // namespace trtdyno::test
