#include "precision/plan.hpp"
#include "runtime/model_data.hpp"
#include "support/fixtures.hpp"
#include "support/models.hpp"

namespace trtdyno::test {
namespace {

TEST(LoneStem, IsQuantisedAgainWhenAccuracyNeedsAnotherLayerLeftOut) {
  const Model model = make_model({R"((float[1,4,8,8] x) => (float[1,4,8,8] d) {
      a = Conv(x, w)  b = Conv(a, w)  c = Conv(b, w)  d = Conv(c, w) })",
                                  {{"w", random_tensor({4, 4, 1, 1})}}});
  graph::Graph graph = *runtime::onnx_of(model).graph;
  graph.infer_types();
  const precision::NodePlan quantised{.quantised = true};
  precision::Plan plan{.nodes = {{"a", quantised}, {"b", {}}, {"c", quantised}, {"d", quantised}},
                       .multiply_adds = {{"a", 14}, {"b", 1}, {"c", 10}, {"d", 75}}};
  precision::decide_lone_stem(graph, plan);
  EXPECT_DOUBLE_EQ(precision::quantised_share(plan), 0.85);
  precision::Plan for_builder = plan;
  plan.nodes.at("c").quantised = false;
  precision::decide_lone_stem(graph, plan);
  EXPECT_DOUBLE_EQ(precision::quantised_share(plan), 0.89);
  EXPECT_EQ(plan.nodes.at("a").why_unquantised, "");
  precision::quantise_likewise(for_builder, plan);
  EXPECT_DOUBLE_EQ(precision::quantised_share(for_builder), 0.89);
}

}  // namespace
}  // namespace trtdyno::test
