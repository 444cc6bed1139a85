// What a weakly typed TensorRT is told, by a stand-in for what it offers.
#include "backends/tensorrt/precision.hpp"
#include "runtime/model_data.hpp"
#include "support/fixtures.hpp"

namespace trtdyno::test {
namespace {

tensorrt::Typing typing_on(int major, const Recipe& recipe, const std::set<DType>& types,
                           bool dla) {
  tensorrt::Installation trt({tensorrt::Family::classic, major, 5});
  trt.release = {tensorrt::Family::classic, major, 5};
  trt.offer.enums = {{"BuilderFlag", {"FP16", "INT8", "FP8", "INT4"}},
                     {"NetworkDefinitionCreationFlag", {"STRONGLY_TYPED"}}};
  graph::OnnxModel model;
  model.types = types;
  if (!types.empty()) model.operators[{"", "DequantizeLinear"}];
  return tensorrt::choose_typing(trt, recipe, &model, dla);
}

TEST(Typing, ADlaGetsFp16UnlessItHasInt8) {
  EXPECT_THAT(typing_on(10, {}, {}, true).flags, ElementsAre("FP16"));
  EXPECT_THAT(typing_on(10, {.precision = "int8"}, {}, true).flags, ElementsAre("INT8"));
  EXPECT_THAT(typing_on(10, {}, {}, false).flags, IsEmpty());
  EXPECT_THROW(typing_on(10, {.precision = "fp32"}, {}, true), InputError);
}

TEST(Typing, AModelsOwnInt4OrFp8IsStronglyTyped) {
  EXPECT_TRUE(typing_on(10, {}, {DType::int4}, false).strong);
  EXPECT_TRUE(typing_on(10, {}, {DType::float8_e4m3}, false).strong);
  EXPECT_FALSE(typing_on(10, {}, {DType::int8}, false).strong);
}

TEST(Typing, Release8OnlyPrefersPinnedTypesBesideQdq) {
  EXPECT_THAT(typing_on(8, {}, {DType::int8}, false).constraint_flag, HasSubstr("PREFER"));
  EXPECT_THAT(typing_on(8, {}, {}, false).constraint_flag, HasSubstr("OBEY"));
  EXPECT_THAT(typing_on(10, {}, {DType::int8}, false).constraint_flag, HasSubstr("OBEY"));
}

}  // namespace
}  // namespace trtdyno::test
