#include <bit>
#include <random>

#include "core/cast.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/process.hpp"
#include "data/images/preprocessor.hpp"
#include "data/sets/download.hpp"
#include "graph/values.hpp"
#include "rewrite/passes.hpp"
#include "runtime/model_data.hpp"
#include "stats/rates.hpp"
#include "support/fixtures.hpp"
#include "support/models.hpp"
#include "tasks/layer_search.hpp"

namespace trtdyno::test {
namespace {

using namespace std::chrono_literals;

TEST(Rates, WilsonsIntervalHasItsTextbookEnds) {
  const Interval interval = stats::rate_interval(81, 263);
  EXPECT_NEAR(interval.lo, 0.2553, 1e-4);
  EXPECT_NEAR(interval.hi, 0.3662, 1e-4);
  EXPECT_EQ(stats::rate_interval(0, 20).lo, 0);
  EXPECT_NEAR(stats::rate_interval(0, 20).hi, 0.1611, 1e-4);
}

TEST(Rates, ThePairedIntervalCoversTheTrueDifference) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const auto& [gain, loss] : {std::pair{0.0, 0.0}, {0.002, 0.01}, {0.02, 0.02}, {0.05, 0.3}}) {
    std::discrete_distribution<std::size_t> outcome{gain, loss, 1 - gain - loss};
    int covered = 0;
    for (int run = 0; run < 1000; ++run) {
      std::array<std::size_t, 3> counts{};
      for (int sample = 0; sample < 300; ++sample) ++counts.at(outcome(random));
      const Interval interval = stats::paired_difference_interval(counts[0], counts[1], 300);
      covered += interval.lo <= gain - loss && gain - loss <= interval.hi ? 1 : 0;
    }
    EXPECT_GE(covered, 930) << gain << " " << loss;
  }
  EXPECT_NEAR(stats::paired_difference_interval(0, 0, 300).hi, stats::rate_interval(0, 300).hi,
              1e-9);
}

TEST(Cast, TheFastPathsRoundAsElementsDo) {
  Tensor floats(DType::float32, {1 << 18});
  // Every pattern of the top bits, with ties and their neighbours below them.
  constexpr std::array kLowBits{0U, 1U, 0x1000U, 0x8000U};
  for (std::uint32_t index = 0; index < floats.size(); ++index)
    floats_in(floats)[index] = std::bit_cast<float>((index / 4) << 16U | kLowBits.at(index % 4));
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    const Tensor narrow = cast(floats, dtype);
    const Tensor wide = cast(narrow, DType::float32);
    Tensor one(dtype, {});
    for (std::size_t index = 0; index < floats.size(); ++index) {
      one.set(0, floats.get(index));
      ASSERT_THAT(wide.get(index), testing::NanSensitiveDoubleEq(one.get(0))) << floats.get(index);
    }
  }
}

TEST(Resize, EveryKernelGivesTheSameBytes) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto side = [&] { return static_cast<int>(1 + random() % 90); };
  std::uint64_t digest = 0;
  for (int run = 0; run < 100; ++run) {
    data::Image image{side(), side()};
    image.hold({{0, image.width}, {0, image.height}});
    for (std::uint8_t& byte : image.pixels) byte = static_cast<std::uint8_t>(random());
    const Preprocessing how{.fit = "stretch",
                            .size = {side(), side()},
                            .filter = run % 2 == 0 ? "bicubic" : "bilinear",
                            .pixel_max = 255,
                            .mean = {0, 0, 0},
                            .deviation = {1, 1, 1}};
    const auto resize = [&](data::ResizeKernels kernels) {
      data::Preprocessor preprocessor(how, DType::uint8, kernels);
      Tensor tensor = Tensor(DType::uint8, {0});
      preprocessor.plan(image.width, image.height, 0);
      preprocessor.write(image, tensor);
      return std::string(as_text(tensor.bytes()));
    };
    const std::string bytes = resize(data::best_kernels());
    ASSERT_TRUE(bytes == resize(data::portable_kernels())) << run;
    digest = seeded_hash(bytes, digest);
  }
  // Of x86-64's bytes, which tests/cli holds to Pillow's. Other processors must give them too.
  EXPECT_EQ(digest, 18136274738193539378U);
}

TEST(LayerSearch, AnErrorThatVanishesOnOnePathIsFollowedAlongAnother) {
  std::vector<graph::Value> values{{"cause", "", "", DType::float32}};
  for (std::size_t place = 1; place < 100; ++place)
    values.push_back({"clipped" + std::to_string(place), "", "", DType::float32, {place - 1}});
  values.push_back({"indices", "", "", DType::int64, {0}});
  values.push_back({"y", "", "", DType::float32, {99, 100}});
  const auto probe = [](const Names& tensors) {
    EXPECT_LE(tensors.size(), tasks::kMostExposed);
    EXPECT_THAT(tensors, Not(Contains("indices")));
    std::vector<Difference> seen;
    for (const std::string& name : tensors)
      seen.push_back({.name = name, .problem = name == "cause" ? "wrong" : ""});
    return seen;
  };
  EXPECT_EQ(
      tasks::find_first_wrong(values, {.name = "y"}, probe).value_or(WrongLayer{}).tensor.name,
      "cause");
}

using Files = InScratchFolder;

TEST_F(Files, AnArchiveIsFetchedVerifiedAndUnpackedOnce) {
  fs::create_directories(path("set/val"));
  write("set/val/a.txt", "content");
  ASSERT_EQ(ChildProcess({"tar", "-czf", path("set.tgz"), "-C", path(""), "set"}).wait(), 0);
  const std::string sum = ChildProcess({"sha256sum", path("set.tgz")}).read_line(60s).value_or("");
  const data::Archive archive{"file://" + path("set.tgz").string(), sum.substr(0, 64),
                              fs::file_size(path("set.tgz")), "set"};

  EXPECT_EQ(read_file(data::fetch_once(archive, path("kept"), {}) / "val/a.txt").text(), "content");
  fs::remove(path("set.tgz"));
  EXPECT_EQ(data::fetch_once(archive, path("kept"), {}), path("kept/set"));
  EXPECT_THAT(error_of([&] { data::fetch_once(archive, path("other"), {}); }),
              HasSubstr("cannot download"));
}

TEST_F(Files, AModelWithExternalHalfWeightsIsWidenedAndExposed) {
  const Tensor weights = cast(random_tensor({4, 1000}), DType::float16);
  save_with_external_weights(
      {"(float16[1,4] x) => (float16[1,1000] y) { m = MatMul(x, w) y = Neg(m) }", {{"w", weights}}},
      path("m.onnx"));
  const Model exposed = runtime::model_of(rewrite::expose(
      rewrite::widen_to_fp32(*runtime::onnx_of(Model::from_file(path("m.onnx"))).graph), {"m"}));
  const TensorMap outputs = Inferencer(Engine::load(exposed, {.backend = {.name = "ort-cpu"}}))
                                .run({{"x", tensor_of(DType::float32, {1, 4}, {0, 1, 0, 0})}});
  EXPECT_EQ(outputs.at("m").dtype(), DType::float32);
  EXPECT_EQ(outputs.at("m").get(7), weights.get(1007));
}

}  // namespace
}  // namespace trtdyno::test
