#include "prepare/layer_types.hpp"

#include "support/fixtures.hpp"

namespace trtdyno::test {
namespace {

TEST(LayerTypes, NameTheQuantisedLayersThatRunWider) {
  Precision precision{.conversion = Conversion{.quantised = {"a", "b", "c"}}};
  prepare::add_layer_types(precision,
                           {{"a + relu", "CaskConvolution", "int8>float16", {}, {"a", "relu"}},
                            {"b", "CaskConvolution", "float16", {}, {"b"}},
                            {"{ForeignNode}", "Myelin", "float16", {}, {"c"}}});
  ASSERT_EQ(precision.not_as_asked.size(), 1);
  EXPECT_EQ(precision.not_as_asked.front().node, "b");
  EXPECT_EQ(precision.layers,
            (decltype(precision.layers){{"float16", 1}, {"fused", 1}, {"int8", 1}}));
}

}  // namespace
}  // namespace trtdyno::test
