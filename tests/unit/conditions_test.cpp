// On the stand-in NVML. The conformance suite reads a real one.
#include "power/conditions.hpp"

#include "backends/cuda/device.hpp"
#include "measure/condition_watch.hpp"
#include "support/fixtures.hpp"

namespace trtdyno::test {
namespace {

class Watching : public InScratchFolder {
 protected:
  void SetUp() override {
    if (!contains(environment("TRTDYNO_NVML"), "stand_in"))
      GTEST_SKIP() << "TRTDYNO_NVML must name the stand-in, as under ctest";
    ::setenv("TRTDYNO_SYSROOT", path("").c_str(), 1);
  }

  std::optional<Conditions> watch(const std::string& uuid) const {
    measure::ConditionWatch watch({uuid}, reporter);
    watch.start();
    return watch.finish();
  }

  Reporter reporter;
};

TEST_F(Watching, FindsCudasGpuAndWarnsOfWhatItSees) {
  const Conditions seen = present(watch(cuda::find_device({}).uuid));
  EXPECT_EQ(present(seen.gpu_clock_mhz).min, 1400);
  EXPECT_EQ(present(seen.memory_clock_mhz).max, 2600);
  EXPECT_EQ(seen.peak_memory_bytes, 4096U);
  EXPECT_EQ(seen.process_memory_bytes, 1024U);
  EXPECT_EQ(seen.throttled_share, 1);
  EXPECT_THAT(reporter.warnings(),
              ElementsAre(HasSubstr("2 other processes"), HasSubstr("throttled (power cap)"),
                          HasSubstr("88 °C")));
}

TEST_F(Watching, AGpuThatNvmlDoesNotKnowIsSaidToBeUnwatched) {
  EXPECT_FALSE(watch("GPU-unknown"));
  EXPECT_THAT(reporter.warnings(), ElementsAre(HasSubstr("not recorded")));
}

}  // namespace
}  // namespace trtdyno::test
