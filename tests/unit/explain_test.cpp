// Explanations of profiles in the form that TensorRT gives them.
#include "explain/attribution.hpp"
#include "explain/findings.hpp"
#include "runtime/model_data.hpp"
#include "support/fixtures.hpp"
#include "support/models.hpp"

namespace trtdyno::test {
namespace {

struct Kernel {
  std::string name;
  double ms;
  std::string precision = "float16";
  std::string type = "CaskConvolution";
  Names nodes;
};

/// One block of attention on 1,024 tokens, and an MLP with `hidden` channels.
ModelText block(std::int64_t hidden = 256) {
  return {R"((float[1,1024,64] x) => (float[1,1024,64] y) {
    q = MatMul(x, wq)  k = Transpose<perm=[0,2,1]>(x)  scores = MatMul(q, k)  shares = Softmax(scores)
    mixed = MatMul(shares, x)  up = MatMul(mixed, w1)  gate = Sigmoid(up)  act = Mul(up, gate)
    copied = Identity(w2)  y = MatMul(act, copied)
  })",
          {{"wq", random_tensor({64, 64})},
           {"w1", random_tensor({64, hidden})},
           {"w2", random_tensor({hidden, 64})}}};
}

class Explain : public testing::Test {
 protected:
  /// `compute_ms` is the unprofiled latency; by default the kernels' sum.
  const Explanation& explain(double compute_ms = 0) {
    std::vector<LayerTime> profile;
    std::vector<runtime::EngineLayer> details;
    double sum = 0;
    for (const auto& [name, ms, precision, type, nodes] : kernels) {
      profile.push_back({.name = name, .median_ms = ms});
      profile.back().onnx_nodes = nodes;
      details.push_back({name, type, precision});
      sum += ms;
    }
    const Model model = make_model(text);
    const explaining::ModelWork work =
        explaining::work_of(*runtime::onnx_of(model).graph, {{"x", DType::float32, {1, 1024, 64}}});
    result.explanation = explaining::attribute(
        profile, details, work, compute_ms > 0 ? compute_ms : sum,
        {"properties", 1e11, {{"float16", 4e11}, {"float32", 2e11}, {"float8_e4m3", 8e11}}});
    result.findings = explaining::find_inefficiencies(result, work, run);
    return present(result.explanation);
  }

  void expect_first(const std::string& kind, double ms) {
    explain();
    ASSERT_THAT(result.findings, Not(IsEmpty()));
    EXPECT_EQ(result.findings[0].kind, kind);
    EXPECT_NEAR(result.findings[0].at_stake_ms, ms, ms / 10);
  }

  ModelText text = block();
  std::vector<Kernel> kernels{{"q_node", 0.02},
                              {"scores_node + shares_node + mixed_node", 0.5},
                              {"up_node + act_node", 0.07},
                              {"y_node", 0.07}};
  explaining::GpuRun run;
  Result result;
};

TEST_F(Explain, GivesEachLayerItsNodesWorkAndShareOfTheLimits) {
  const Explanation& found = explain();
  const ExplainedLayer& up = found.layers.at(2);
  EXPECT_THAT(up.onnx_nodes, ElementsAre("up_node", "gate_node", "act_node"));
  EXPECT_EQ(up.multiply_adds, 1024 * 64 * 256);
  EXPECT_EQ(up.bytes, 2 * (1024 * 64 + 64 * 256 + 1024 * 256));
  EXPECT_NEAR(present(up.compute_share), 1024 * 64 * 256 / 0.07e-3 / 4e11, 1e-9);
  EXPECT_THAT(up.inputs, ElementsAre(1));
  EXPECT_NEAR(found.attributed_share, 1, 1e-9);
  EXPECT_THAT(result.findings, IsEmpty());
}

TEST_F(Explain, TakesTheProfilersOwnTimeOffEachLayer) {
  EXPECT_NEAR(explain(0.64).layers.at(0).ms, 0.015, 1e-6);
  EXPECT_EQ(explain(0.7).layers.back().overhead, "gaps");
}

TEST_F(Explain, GivesAnUnnamedKernelTheNodesThatTheNextOneReads) {
  kernels[2].name = "up_node";
  kernels.insert(kernels.begin() + 3, {"__myl_NegExpAddDivMul_myl0_4", 0.01});
  EXPECT_THAT(explain().layers.at(3).onnx_nodes, ElementsAre("gate_node", "act_node"));
}

TEST_F(Explain, CountsNoLayerThatItCannotPlace) {
  kernels.push_back({"mystery", 0.34});
  EXPECT_NEAR(explain().attributed_share, 0.66, 1e-9);
}

TEST_F(Explain, FindsReformats) {
  kernels.push_back(
      {"Reformatting CopyNode for Output Tensor 0 to y_node", 0.1, "float16>float32", "Reformat"});
  expect_first("reformats", 0.1);
}

TEST_F(Explain, FindsQuantisingThatDidNotFuse) {
  kernels.insert(kernels.begin(), {"x_q", 0.1, "float16>int8", "Reformat"});
  expect_first("unfused-qdq", 0.1);
}

TEST_F(Explain, TakesACastForAReformatThoughItNamesTheLayerBefore) {
  kernels.push_back({"__myl_Cast_myl0_4", 0.1, "float16>float32", "kgen", {"y_cast"}});
  expect_first("reformats", 0.1);
}

TEST_F(Explain, CountsALayerThatWritesFp32ForItsOwnQ) {
  kernels[2] = {"up_node", 0.3, "float8_e4m3>float32"};
  kernels.insert(kernels.begin() + 3, {"__myl_MulCastReluMulCast_myl0_2",
                                       0.05,
                                       "float32>float8_e4m3",
                                       "kgen",
                                       {"act_q", "act_node"}});
  expect_first("unfused-qdq", 0.26);
  EXPECT_EQ(result.findings.size(), 1U);
}

TEST_F(Explain, FindsLayersInFp32) {
  kernels[3] = {"y_node", 0.14, "float32"};
  expect_first("fp32-layers", 0.07);
  EXPECT_THAT(result.findings[0].nodes, ElementsAre("y_node"));
}

TEST_F(Explain, FindsAttentionInSeveralKernels) {
  kernels[1].name = "mixed_node";
  kernels.insert(kernels.begin() + 1, {{"scores_node", 0.5}, {"shares_node", 0.5}});
  expect_first("unfused-attention", 1);
}

TEST_F(Explain, FindsChannelsThatMissTheTensorCores) {
  text = block(255);
  kernels[2].ms = kernels[3].ms = 0.2;
  expect_first("odd-channels", 0.2);
}

TEST_F(Explain, FindsConstantsThatAreComputedOnEveryRun) {
  kernels.insert(kernels.begin(), {"copied_node", 0.05});
  expect_first("constant-work", 0.05);
}

TEST_F(Explain, FindsRunsThatAreBoundByLaunchesOrCopies) {
  run.with_graph_ms = 0.26;
  expect_first("launch-bound", 0.4);
  run = {.copy_in_ms = 0.3, .copy_out_ms = 0.2};
  expect_first("copy-bound", 0.5);
  run.copy_in_ms = 3;
  expect_first("copy-bound", 0.86);
}

TEST_F(Explain, FindsLayersThatFellBackFromADla) {
  result.recipe["dla-core"] = "0";
  for (const std::size_t on_dla : {0U, 2U, 3U}) kernels[on_dla].type = "DLA";
  expect_first("dla-fallback", 0.5);
}

}  // namespace
}  // namespace trtdyno::test
