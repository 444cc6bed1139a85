#include "tune/reference_check.hpp"

#include "support/fixtures.hpp"
#include "support/models.hpp"

namespace trtdyno::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

tasks::Runner giving(const std::vector<double>& values) {
  return [values](std::span<const data::Batch> batches, tasks::Task& task) {
    for (const data::Batch& batch : batches)
      task.add(batch, {{"y", tensor_of(DType::float32, {1, 4}, values)}});
  };
}

void check(const std::function<tasks::Runner()>& open_on_cpu, const tasks::Runner& engine) {
  const std::vector<data::Batch> batches{{.samples = {0}}};
  tuning::require_sound_reference(make_model({"(float[1,4] x) => (float[1,4] y) { y = Neg(x) }"}),
                                  data::source_of(batches, Reporter()), open_on_cpu, engine);
}

tasks::Runner open_exact() { return giving({1, 2, 3, 4}); }

TEST(TuningReference, MayBeRounded) {
  EXPECT_NO_THROW(check(open_exact, giving({1, 2, 3.002, 4})));
}

TEST(TuningReference, StopsTheSearchIfTheBackendComputesSomethingElse) {
  EXPECT_THAT([] { check(open_exact, giving({1, 3, 2, 4})); },
              ThrowsMessage<CheckFailed>(HasSubstr("even in FP32")));
}

TEST(TuningReference, IsTakenAsItIsIfTheCpuCannotRunTheModel) {
  const auto refuse = []() -> tasks::Runner { throw InputError("no such operator"); };
  EXPECT_NO_THROW(check(refuse, giving({1, 3, 2, 4})));
}

}  // namespace
}  // namespace trtdyno::test
