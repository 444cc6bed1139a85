// What sessions promise of their timestamps and modes. No test here depends on a speed.
#include "conformance/suite.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno::test {
namespace {

TEST_F(Running, AResultSaysWhatRanAndHow) {
  options.inputs.batch = 3;
  const Result result = bench_briefly(make_model(conv_net()));
  EXPECT_EQ(result.backend.name, backend.name);
  EXPECT_EQ(result.inputs.at(0).shape, (Shape{3, 3, 16, 16}));
  EXPECT_EQ(present(result.mode).cuda_graph, on_gpu());
  EXPECT_EQ(present(result.latency_ms).count, 20U);
  EXPECT_GT(present(result.latency_ms).min, 0);
  EXPECT_DOUBLE_EQ(present(result.throughput).samples_per_s,
                   3 * present(result.throughput).inferences_per_s);
  EXPECT_LE(present(result.throughput).inferences_per_s * present(result.latency_ms).mean, 1001);
  EXPECT_EQ(result.phases_ms.contains("enqueue"), on_gpu());
}

TEST_F(Running, ALoadedEngineIsMeasuredInEitherMode) {
  const Engine engine = load(conv_net());
  for (const bool graph : {false, on_gpu(), false}) {
    EXPECT_EQ(present(bench(engine, {}, {.warmup = {0}, .length = {10}, .cuda_graph = graph}).mode)
                  .cuda_graph,
              graph);
  }
}

TEST_F(Running, CopiesAreTimedApartFromCompute) {
  const auto measure = [&] { return bench_briefly(make_model(conv_net()), {.copies = true}); };
  if (!on_gpu()) {
    EXPECT_THAT(error_of(measure), HasSubstr("--copies"));
    return;
  }
  const Result result = measure();
  const auto mean = [&](const char* phase) { return result.phases_ms.at(phase).mean; };
  EXPECT_GT(mean("copy_in"), 0);
  EXPECT_GT(mean("copy_out"), 0);
  EXPECT_NEAR(present(result.latency_ms).mean, mean("copy_in") + mean("compute") + mean("copy_out"),
              1e-6);
}

TEST_F(Running, AReplayedGraphComputesOnTheNewInputs) {
  if (is_tensorrt())
    options.recipe.builder.profiles = {{{"x", {{2, 3, 16, 16}, {2, 3, 16, 16}, {4, 3, 16, 16}}}}};
  const auto session =
      prepare::data_of(load(conv_net())).engine->open({.cuda_graph = std::nullopt});
  std::uint64_t seed = 0;
  for (const std::int64_t batch : Shape{2, 2, 4}) {
    const TensorMap inputs = image_batch(batch, ++seed);
    session->set_inputs(inputs);
    for (int replay = 0; replay < 3; ++replay) {
      session->submit();
      session->collect();
    }
    EXPECT_EQ(session->uses_cuda_graph(), on_gpu());
    expect_close(session->outputs(), reference(make_model(conv_net()), inputs));
  }
}

TEST_F(Running, TimestampsAreInOrderAndOnTheHostsClock) {
  using namespace std::chrono_literals;
  const auto session = prepare::data_of(load(conv_net())).engine->open({.copies = on_gpu()});
  session->set_inputs(image_batch(1));
  const Nanos before = now();
  session->submit();
  const runtime::Timestamps times = session->collect();
  // The two clocks are tied together only to within the time that a wake-up takes.
  const Nanos slack = on_gpu() ? 50ms : 0ms;
  EXPECT_TRUE(std::ranges::is_sorted(std::vector{before - slack, times.start, times.compute_start,
                                                 times.compute_end, times.end, now() + slack}));
  EXPECT_LE(times.submitted, times.enqueued);
}

TEST_F(Running, ALoopThatDependsOnTheDataStillRuns) {
  const ModelText text{R"((float[1] x) => (float[1] y) {
                            go = Constant <value = bool {1}> ()
                            y = Loop <body = doubling (int64 i, bool going, float[1] value) => (bool more, float[1] next) {
                              next = Add(value, value)
                              total = ReduceSum <keepdims = 0> (next)
                              limit = Constant <value = float {100}> ()
                              more = Less(total, limit)
                            }> (, go, x)
                          })"};
  const TensorMap inputs{{"x", tensor_of(DType::float32, {1}, {3})}};
  EXPECT_THAT(values_of(run(text, inputs).at("y")), ElementsAre(192));
  const Result result = bench_briefly(make_model(text));
  EXPECT_EQ(present(result.latency_ms).count, 20U);
  if (on_gpu() && !present(result.mode).cuda_graph) {
    EXPECT_THAT(result.notes, Contains(HasSubstr("without a CUDA graph")));
  }
}

TEST_F(Running, LayersAreTimedAndTracedToTheirNodes) {
  const auto measure = [&] {
    return bench_briefly(make_model(conv_net()), {.profile_layers = true});
  };
  if (is("ort-cuda")) {
    EXPECT_THAT(error_of(measure), HasSubstr("cannot time layers"));
    return;
  }
  double shares = 0;
  Names nodes;
  for (const LayerTime& layer : measure().layers) {
    shares += layer.share;
    nodes.insert(nodes.end(), layer.onnx_nodes.begin(), layer.onnx_nodes.end());
  }
  EXPECT_NEAR(shares, 1, 1e-9);
  EXPECT_THAT(nodes, Contains(is_tensorrt() ? "c2_node" : "y_node"));
}

}  // namespace
}  // namespace trtdyno::test
