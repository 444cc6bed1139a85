#include "precision/channel_histograms.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/cast.hpp"

namespace trtdyno::precision {
namespace {

constexpr std::size_t kChannels = 37;

/// Half are zeros, and a few are outliers.
Tensor activations(ChannelsAt at, float loudness, unsigned seed) {
  std::mt19937 random(seed);
  Tensor tensor(DType::float32,
                at == ChannelsAt::last ? Shape{2, 300, kChannels} : Shape{2, kChannels, 20, 15});
  const std::size_t inner = extents_of(tensor, at).inner;
  std::student_t_distribution<float> draw(4);
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    const auto channel = static_cast<float>(index / inner % kChannels);
    tensor.set(index, random() % 2 == 0 ? 0 : draw(random) * loudness * std::exp2(channel / 3));
  }
  return tensor;
}

class Rescaled : public testing::TestWithParam<ChannelsAt> {};

TEST_P(Rescaled, GiveTheRangesOfASecondPass) {
  std::vector<float> factors(kChannels);
  for (std::size_t at = 0; at < kChannels; ++at)
    factors[at] = std::exp2(static_cast<float>(at) / 3.3F);
  ChannelHistograms counted(GetParam());
  Histogram exact;
  unsigned seed = 0;
  for (const float loudness : {0.F, 1e-6F, 0.3F, 1.F, 0.01F}) {
    Tensor tensor = activations(GetParam(), loudness, ++seed);
    counted.add(tensor);
    const std::size_t inner = extents_of(tensor, GetParam()).inner;
    for (std::size_t index = 0; index < tensor.size(); ++index)
      floats_in(tensor)[index] /= factors[index / inner % kChannels];
    exact.add(floats_in(tensor));
  }
  const Histogram found = counted.divided_by(factors);
  EXPECT_EQ(found.peak(), exact.peak());
  EXPECT_FALSE(found.has_non_finite());
  for (const char* method : {"least-error", "percentile"}) {
    const double expected = exact.range(method, 99.9, DType::int8);
    EXPECT_NEAR(found.range(method, 99.9, DType::int8), expected, 0.03 * expected) << method;
  }
}

TEST_P(Rescaled, ShowAValueThatIsNotFinite) {
  for (const double spoilt : {INFINITY, NAN}) {
    Tensor tensor = activations(GetParam(), 1, 0);
    tensor.set(100, spoilt);
    ChannelHistograms counted(GetParam());
    counted.add(tensor);
    EXPECT_TRUE(counted.divided_by(std::vector<float>(kChannels, 2)).has_non_finite());
  }
}

INSTANTIATE_TEST_SUITE_P(Channels, Rescaled, testing::Values(ChannelsAt::second, ChannelsAt::last));

TEST(Peak, PassesOverWhatIsNotFinite) {
  for (const float spoilt : {INFINITY, -INFINITY, NAN}) {
    for (const std::size_t place : {0U, 19U, 35U, 49U}) {
      std::vector<float> values(50, 1);
      values[3] = -7;
      values[place] = spoilt;
      EXPECT_EQ(peak_of(values), 7);
    }
  }
}

}  // namespace
}  // namespace trtdyno::precision
