#include <fmt/format.h>

#include "conformance/suite.hpp"
#include "core/cast.hpp"

namespace trtdyno::test {
namespace {

TEST_F(Running, SqueezeNetsGiveTheReferenceCounts) {
  if (!fs::exists(shared_data("imagenet-sample"))) GTEST_SKIP() << "the real images are absent";
  options.labels.list = shared_data("imagenet-sample/synsets.txt");
  options.images.preprocess = "torchvision";
  Options caffe = options;
  caffe.images.preprocess = "caffe";
  const std::vector<Job> jobs{
      {Model::from_file(shared_data("models/squeezenet1_1_fp32.onnx")), options},
      {Model::from_file(shared_data("models/SqueezeNet_fp16.onnx")), caffe}};
  for (const auto& [set, top1, top5, near_ties] :
       {std::tuple{"val", 208, 269, 9}, {"imagenette", 56, 77, 5}, {"calib", 41, 53, 2}}) {
    for (const Result& result : evaluate(jobs, {{shared_data("imagenet-sample") / set}}).results) {
      const Accuracy& found = present(result.accuracy);
      std::cout << set << ", " << result.name << ": " << found.top1_correct << ", "
                << found.top5_correct << '\n';
      // A GPU's arithmetic may flip near ties, and so may FP16's rounding on a CPU.
      const double slack = on_gpu() || contains(result.name, "fp16") ? near_ties : 0;
      EXPECT_NEAR(static_cast<double>(found.top1_correct), top1, slack);
      EXPECT_NEAR(static_cast<double>(found.top5_correct), top5, slack);
    }
  }
}

TEST_F(Running, OutputsMatchTheReferenceWithinTheDefaultLimits) {
  const Result result = check(make_model(conv_net()), options);
  EXPECT_TRUE(present(result.check).passed) << to_text(result);
  EXPECT_EQ(present(result.check).precision, on_gpu() ? "tf32" : "fp32");
}

TEST_F(Engines, AnEngineFileIsCheckedWithAMarkedOutput) {
  options.recipe.edits.mark_outputs = {"r1"};
  const Result marked = check(make_model(conv_net()), options);
  EXPECT_THAT(names_of(present(marked.check).outputs), testing::IsSupersetOf({"r1", "y"}));

  options.recipe.edits = {};
  build(Model::from_file(write("net.onnx", serialize(conv_net()))), options)
      .save(path("net.engine"));
  const Result result = check(Model::from_file(path("net.engine")), {.backend = options.backend});
  EXPECT_TRUE(present(result.check).passed) << to_text(result);
  EXPECT_EQ(present(result.check).reference, "net.onnx in FP32 on ort-cpu");
}

/// Twelve convolutions in FP16. The seventh overflows, and the eighth would scale its result back.
ModelText overflowing_net() {
  ModelText text{"(float16[1,16,8,8] r0) => (float16[1,16,8,8] r12) {"};
  for (int layer = 1; layer <= 12; ++layer) {
    text.graph += fmt::format(" c{0} = Conv <pads = [1, 1, 1, 1]> (r{1}, w{0}) r{0} = Relu(c{0})",
                              layer, layer - 1);
    const std::map<int, double> planted{{6, 20}, {7, 2000}, {8, 0.002}};
    const Tensor weights = random_tensor({16, 16, 3, 3}, static_cast<std::uint64_t>(layer),
                                         planted.contains(layer) ? planted.at(layer) : 0.2);
    text.weights.emplace(fmt::format("w{}", layer), cast(weights, DType::float16));
  }
  text.graph += " }";
  return text;
}

TEST_F(Engines, AnOverflowInTheMiddleOfANetworkIsFound) {
  // Left to itself, such a builder may keep the layer in FP32, and then nothing is wrong.
  if (trt().offer.weak_typing()) {
    options.recipe.edits.tensor_types = {{"c7", DType::float16}, {"r7", DType::float16}};
    options.cache.timing_cache = path("timings");
  }
  const Result result = check(make_model(overflowing_net()), options, {.find_layer = true});
  ASSERT_FALSE(present(result.check).passed) << to_text(result);
  EXPECT_EQ(present(present(result.check).first_wrong).node, "c7_node") << to_text(result);
}

}  // namespace
}  // namespace trtdyno::test
