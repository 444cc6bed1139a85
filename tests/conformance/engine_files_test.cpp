// Loading plans, and the caches that need a GPU.
#include <fmt/format.h>

#include "conformance/suite.hpp"

namespace trtdyno::test {
namespace {

class EngineFiles : public Engines {
 protected:
  std::string load_error(const std::string& content) const {
    return error_of([&] { load_plan(Model::from_file(write("bad.engine", content))); });
  }
  static TensorMap expected() { return reference(make_model(conv_net()), image_batch(1)); }
};

TEST_F(EngineFiles, ASavedEngineRunsAndIsMeasured) {
  build_plan(conv_net()).save(path("net.engine"), {R"({"task": "classify"})"});
  const Engine engine = load_plan(Model::from_file(path("net.engine")));
  expect_close(Inferencer(engine).run(image_batch(1)), expected());
  expect_close(Inferencer(load_plan(engine.serialize())).run(image_batch(1)), expected());
  EXPECT_EQ(present(bench(engine, {}, {.length = {10}}).latency_ms).count, 10U);
}

TEST_F(EngineFiles, AFailedLoadNamesTheCause) {
  const std::string plan(as_text(build_plan(conv_net()).bytes()));
  EXPECT_THAT(load_error(plan.substr(0, plan.size() / 2)), HasSubstr("truncated"));
  EXPECT_THAT(load_error(plan.substr(0, plan.size() - 1)), HasSubstr("truncated"));
  EXPECT_THAT(load_error("no engine at all"),
              HasSubstr("neither an ONNX model nor a TensorRT engine"));

  std::string other_version = plan;
  // The version of the format and, in TensorRT-RTX's header, that of the release.
  ++other_version.at(8);
  if (is("tensorrt-rtx")) ++other_version.at(25);
  EXPECT_THAT(load_error(other_version), HasSubstr("another version"));
}

TEST_F(EngineFiles, EachProfileHasItsOwnRange) {
  const auto batches = [](std::int64_t least, std::int64_t most) {
    return Profile{{"x", {{least, 3, 16, 16}, {most, 3, 16, 16}, {most, 3, 16, 16}}}};
  };
  options.recipe.builder.profiles = {batches(1, 2), batches(4, 8)};
  const Model plan = build_plan(conv_net());
  EXPECT_EQ(format_range(details_of(load_plan(plan)).profiles.at(1).at("x")),
            "4x3x16x16..8x3x16x16..8x3x16x16");
  EXPECT_THAT(error_of([&] { Inferencer(load_plan(plan)).run(image_batch(5)); }),
              HasSubstr("outside the profile"));

  options.load.profile = 1;
  expect_close(Inferencer(load_plan(plan)).run(image_batch(5)),
               reference(make_model(conv_net()), image_batch(5)));
  options.load.profile = 2;
  EXPECT_THAT(error_of([&] { load_plan(plan); }), HasSubstr("has 2 profiles"));
}

TEST_F(EngineFiles, ATimingCacheIsFilledMergedAndUsed) {
  options.cache = {.engines = false, .timing_cache = path("timings")};
  if (is("tensorrt-rtx")) {
    expect_refusal("--runtime-cache");
    return;
  }
  const auto pooling = [](int size) {
    return ModelText{
        fmt::format("(float[1,8,{0},{0}] x) => (float[1,8,a,b] y) {{ y = MaxPool <kernel_shape = "
                    "[2, 2]> (x) }}",
                    size)};
  };
  build_plan(pooling(8));
  const auto first = fs::file_size(path("timings"));
  build_plan(pooling(16));
  EXPECT_GT(fs::file_size(path("timings")), first);

  ASSERT_THAT(std::exchange(heard.log, ""), HasSubstr("Timing Runner: y_node"));
  build_plan(pooling(8));
  EXPECT_THAT(heard.warnings, Not(Contains(HasSubstr("timing cache"))));
  EXPECT_FALSE(contains(heard.log, "Timing Runner: y_node"));
}

TEST_F(EngineFiles, ATimingCacheWithAMyelinPartIsUsed) {
  if (!is("tensorrt")) GTEST_SKIP() << "TensorRT-RTX has no timing cache";
  options.cache = {.engines = false, .timing_cache = path("timings")};
  const ModelText text{R"((float[1,8,64,64] x) => (float[1,8,32,32] y) {
      p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
      m = MatMul(p, p)  low = Less(m, p)  y = Where(low, m, p) })"};
  build_plan(text);
  ASSERT_THAT(std::exchange(heard.log, ""), HasSubstr("Timing Runner: p_node"));
  build_plan(text);
  EXPECT_THAT(heard.warnings, Not(Contains(HasSubstr("as it is"))));
  EXPECT_FALSE(contains(heard.log, "Timing Runner: p_node"));
}

TEST_F(EngineFiles, ABadCacheGivesAWarningAndIsKept) {
  options.cache.engines = false;
  (is("tensorrt") ? options.cache.timing_cache : options.cache.runtime_cache) = path("kept");
  const TensorMap inputs{{"x", random_tensor({1, 4})}};
  const TensorMap outputs = run(tiny_net(), inputs);
  const std::string whole(read_file(path("kept")).text());
  for (const std::string& content : {whole.substr(0, whole.size() / 2), std::string(4000, 'x')}) {
    heard.warnings.clear();
    write("kept", content);
    expect_close(run(tiny_net(), inputs), outputs);
    EXPECT_THAT(heard.warnings, Contains(HasSubstr("as it is")));
    EXPECT_TRUE(read_file(path("kept")).text() == content);
  }
}

TEST_F(EngineFiles, ARuntimeCacheGathersKernels) {
  options.cache.runtime_cache = path("kernels");
  if (!trt().offer.runtime_cache) {
    EXPECT_THAT(error_of([&] { load(conv_net()); }), HasSubstr("--timing-cache"));
    return;
  }
  run(conv_net(), image_batch(1));
  const auto first = fs::file_size(path("kernels"));
  run({"(float[2,64] x) => (float[2,64] y) { e = Exp(x) y = Softmax(e) }"},
      {{"x", random_tensor({2, 64})}});
  const auto both = fs::file_size(path("kernels"));
  EXPECT_GT(both, first);
  expect_close(run(conv_net(), image_batch(1)), expected());
  EXPECT_GE(fs::file_size(path("kernels")), both);
  EXPECT_THAT(heard.warnings, Not(Contains(HasSubstr("runtime cache"))));
}

TEST_F(EngineFiles, KeptKernelsOutliveTheEngineThatCompiledThem) {
  const auto opened = backends::open_backend(options, backends::Purpose::run, nullptr, Reporter());
  std::shared_ptr<void> kept = opened->keep_kernels();
  ASSERT_EQ(kept != nullptr, trt().offer.runtime_cache);
  if (!kept) return;
  const Model plan = build_plan(tiny_net());
  const auto kept_bytes = [&] {
    const auto engine = trt().driver->load(runtime::data_of(plan).bytes, {});
    const auto context = engine->create_context();
    trt().kept_kernels.lend_to(*context, 0);
    return present(context->merge_runtime_cache({})).size();
  };
  const std::size_t empty = kept_bytes();
  run(conv_net(), image_batch(1));
  const std::size_t first = kept_bytes();
  EXPECT_GT(first, empty);
  expect_close(run(conv_net(), image_batch(1)), expected());
  EXPECT_EQ(kept_bytes(), first);
  kept.reset();
  EXPECT_EQ(kept_bytes(), empty);
}

}  // namespace
}  // namespace trtdyno::test
