#include "tune/region_costs.hpp"

#include "support/fixtures.hpp"
#include "tune/estimates.hpp"

namespace trtdyno::test {
namespace {

using namespace tuning;
using testing::ElementsAre;

std::vector<precision::Block> two_blocks() {
  return {{.layers = {{"/a/Conv", "x", "a", 27}}, .labels = {"/a/Conv", "/a/Relu"}},
          {.layers = {{"/b/Conv", "a", "b", 9}, {"/c/Conv", "b", "c", 3}},
           .labels = {"/b/Conv", "/b/Sigmoid", "/b/Mul", "/c/Conv"}}};
}

TEST(RegionCosts, ComeFromTheNamesThatTensorRt8GivesItsLayers) {
  const std::vector<LayerTime> layers{
      {.name = "x_q", .share = 0.0625},
      {.name = "w + w_q + /a/Conv + /a/Relu", .share = 0.125},
      {.name = "Reformatting CopyNode for Input Tensor 0 to /b/Conv", .share = 0.25},
      {.name = "/b/Conv || /c/Conv", .share = 0.5},
      {.name = "PWN(PWN(/b/Sigmoid), /b/Mul)", .share = 0.0625}};
  EXPECT_THAT(time_shares(two_blocks(), layers), ElementsAre(0.1875, 0.8125));
}

TEST(RegionCosts, ComeFromTheOutputsThatOnnxRuntimeNamesItsKernelsFor) {
  std::vector<precision::Block> blocks = two_blocks();
  blocks[0].first_outputs = {"a"};
  blocks[1].first_outputs = {"b", "c"};
  const std::vector<LayerTime> layers{{.name = "a_nchwc", .share = 0.25},
                                      {.name = "c_nchwc", .share = 0.5},
                                      {.name = "ReorderOutput", .share = 0.25}};
  EXPECT_THAT(time_shares(blocks, layers), ElementsAre(0.25, 0.75));
}

TEST(RegionCosts, OfAFusedStageAreSharedByTheRegionsThatNoOtherLayerNames) {
  std::vector<precision::Block> blocks = two_blocks();
  blocks.push_back({.labels = {"/d/MatMul"}});
  const std::vector<LayerTime> layers{
      {.name = "/a/Conv", .share = 0.25},
      {.name = "{ForeignNode[/b/Constant_output_0.../d/MatMul]}", .share = 0.75}};
  EXPECT_THAT(time_shares(blocks, layers), ElementsAre(0.25, 0.375, 0.375));
}

TEST(RegionCosts, AreUnknownWhereMostOfTheTimeHasNoName) {
  const std::vector<LayerTime> layers{{.name = "/a/Conv", .share = 0.2},
                                      {.name = "kernel 7", .share = 0.8}};
  EXPECT_THAT(time_shares(two_blocks(), layers), testing::IsEmpty());
}

TEST(RegionCosts, OfAChangeOfTypeGrowWithTheValueThatCrossesIt) {
  EXPECT_THAT(result_shares(two_blocks(), {{"a", 27 * 40}, {"b", 9 * 30}, {"c", 3 * 10}}),
              ElementsAre(0.5, 0.125));
  EXPECT_THAT(result_shares(two_blocks(), {}), testing::IsEmpty());
  const Space space{.regions = {{.result_share = 0.5}, {.result_share = 0.125}, {}},
                    .wide_styles = {Style::fp32}};
  EXPECT_THAT(Estimates(space, {{space.plain("fp32"), {"fp32"}}}).effects("").boundary_costs,
              ElementsAre(0.5, 0.125));
}

}  // namespace
}  // namespace trtdyno::test
