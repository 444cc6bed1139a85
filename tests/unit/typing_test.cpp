// What a weakly typed TensorRT is told, by a stand-in for what it offers.
#include "backends/tensorrt/precision.hpp"
#include "runtime/model_data.hpp"
#include "support/fixtures.hpp"

namespace trtdyno::test {
namespace {

tensorrt::Typing typing_on_10(const Recipe& recipe, const std::set<DType>& types, bool dla) {
  tensorrt::Installation trt({tensorrt::Family::classic, 10, 3});
  trt.offer.enums = {{"BuilderFlag", {"FP16", "INT8", "FP8", "INT4"}},
                     {"NetworkDefinitionCreationFlag", {"STRONGLY_TYPED"}}};
  graph::OnnxModel model;
  model.types = types;
  if (!types.empty()) model.operators[{"", "DequantizeLinear"}];
  return tensorrt::choose_typing(trt, recipe, &model, dla);
}

TEST(Typing, ADlaGetsFp16UnlessItHasInt8) {
  EXPECT_THAT(typing_on_10({}, {}, true).flags, ElementsAre("FP16"));
  EXPECT_THAT(typing_on_10({.precision = "int8"}, {}, true).flags, ElementsAre("INT8"));
  EXPECT_THAT(typing_on_10({}, {}, false).flags, IsEmpty());
  EXPECT_THROW(typing_on_10({.precision = "fp32"}, {}, true), InputError);
}

TEST(Typing, AModelsOwnInt4OrFp8IsStronglyTyped) {
  EXPECT_TRUE(typing_on_10({}, {DType::int4}, false).strong);
  EXPECT_TRUE(typing_on_10({}, {DType::float8_e4m3}, false).strong);
  EXPECT_FALSE(typing_on_10({}, {DType::int8}, false).strong);
}

}  // namespace
}  // namespace trtdyno::test
