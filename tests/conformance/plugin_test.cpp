// Needs the plugin in tests/sdk, which is built where there are headers.
#include <fmt/format.h>

#include "conformance/suite.hpp"
#include "core/shared_library.hpp"

namespace trtdyno::test {
namespace {

/// A plugin stays registered for the life of the process, so one test takes it from absent to
/// loaded: through its own initialiser, or through the registry if TRTDYNO_TEST_DYNAMIC is set.
TEST_F(Engines, APluginIsAskedForLoadedAndRun) {
  const tensorrt::Release& release = trt().release;
  const fs::path library =
      module_folder() /
      fmt::format("tests/plugin-{}-{}.{}.so", release.backend(), release.major, release.minor);
  if (!path_exists(library))
    GTEST_SKIP() << "the plugin was not built, for want of this release's headers";
  const ModelText text{"(float[4] x) => (float[4] y) { negated = Neg(x) y = test.Roll(negated) }"};
  EXPECT_THAT(error_of([&] { build_plan(text); }),
              HasSubstr(R"(test.Roll "y_node": it needs a plugin)"));

  const bool dynamic = !environment("TRTDYNO_TEST_DYNAMIC").empty();
  (dynamic ? options.backend.dynamic_plugins : options.backend.plugins) = {library};
  if (dynamic && !trt().offer.dynamic_plugins) {
    expect_refusal("--dynamic-plugin");
    return;
  }
  if (!release.takes_custom_operators()) {
    EXPECT_THAT(error_of([&] { build_plan(text); }), HasSubstr("use --backend tensorrt"));
    EXPECT_TRUE(trt().driver->has_plugin("Roll"));
    return;
  }
  const TensorMap outputs = run(text, {{"x", tensor_of(DType::float32, {4}, {1, 2, 3, 4})}});
  EXPECT_THAT(values_of(outputs.at("y")), ElementsAre(-2, -3, -4, -1));
  EXPECT_EQ(present(bench_briefly(make_model(text)).latency_ms).count, 20U);
}

}  // namespace
}  // namespace trtdyno::test
