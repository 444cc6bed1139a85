#include <sys/stat.h>

#include <cmath>

#include "core/atomic_file.hpp"
#include "core/dtype.hpp"
#include "core/minifloat.hpp"
#include "core/names.hpp"
#include "core/scratch_folder.hpp"
#include "core/system.hpp"
#include "core/units.hpp"
#include "support/fixtures.hpp"
#include "support/models.hpp"

namespace trtdyno::test {
namespace {

TEST(Minifloat, EveryPatternSurvivesARoundTrip) {
  using enum DType;
  for (const DType dtype :
       {float16, bfloat16, float8_e4m3, float8_e5m2, float8_e8m0, float4_e2m1}) {
    for (std::uint32_t bits = 0; bits < 1U << static_cast<unsigned>(traits(dtype).bits); ++bits) {
      const double value = decode_minifloat(dtype, bits);
      if (std::isnan(value)) continue;
      ASSERT_EQ(encode_minifloat(dtype, value), bits) << to_string(dtype);
    }
  }
}

TEST(Minifloat, KnowsItsLimitsAndRoundsToEven) {
  EXPECT_EQ(decode_minifloat(DType::float16, 0x7BFF), 65504);
  EXPECT_EQ(decode_minifloat(DType::float16, 1), 0x1p-24);
  EXPECT_EQ(encode_minifloat(DType::float16, 65520), 0x7C00U);
  EXPECT_EQ(encode_minifloat(DType::float16, 2049), encode_minifloat(DType::float16, 2048));
  EXPECT_EQ(encode_minifloat(DType::bfloat16, -1), 0xBF80U);
  EXPECT_THAT(values_of(tensor_of(DType::float8_e4m3, {2}, {1e9, 0.3})), ElementsAre(448, 0.3125));
  EXPECT_THAT(values_of(tensor_of(DType::float4_e2m1, {3}, {-7, 0.5, 2.6})),
              ElementsAre(-6, 0.5, 3));
}

TEST(Tensors, PackFourBitTypesLowHalfFirst) {
  const Tensor tensor = tensor_of(DType::int4, {3}, {-1, 2, -9});
  EXPECT_EQ(as_text(tensor.bytes()), "\x2F\x08");
  EXPECT_THAT(values_of(tensor), ElementsAre(-1, 2, -8));
}

TEST(Tensors, RefuseImpossibleSizes) {
  EXPECT_THAT(error_of([] { Tensor(DType::float32, {1L << 40, 1L << 40}); }),
              HasSubstr("more elements"));
  EXPECT_THAT(error_of<BackendError>([] { Tensor(DType::float32, {1L << 42}); }),
              HasSubstr("out of memory"));
  EXPECT_THAT(error_of([] { Tensor(DType::int32, {2}, as_bytes("abc")); }),
              HasSubstr("8 bytes, not 3"));
}

TEST(Units, NeedTheirUnit) {
  EXPECT_DOUBLE_EQ(parse_time("--t", "250ms").count(), 0.25);
  EXPECT_DOUBLE_EQ(parse_time("--t", "1.5m").count(), 90);
  EXPECT_EQ(parse_bytes("--b", "1.5GiB"), 1610612736U);
  EXPECT_DOUBLE_EQ(parse_percentage("--p", "0.5%"), 0.005);
  for (const char* bad : {"3", "-1s", "1,5s", "s", "nans", "1e999s", ""}) {
    EXPECT_THAT(error_of([&] { parse_time("--t", bad); }), HasSubstr("--t: expected a time"))
        << bad;
  }
  EXPECT_THAT(error_of([] { parse_bytes("--b", "512"); }), HasSubstr("with its unit"));
  EXPECT_THAT(error_of([] { parse_integer("--n", "1.5", 0, 9); }), HasSubstr("whole number"));
}

TEST(Text, CannotSteerATerminalOrAShell) {
  EXPECT_EQ(printable("a\x1b[2Jb\n"), "a\\x1b[2Jb\\x0a");
  EXPECT_EQ(shell_line({"run", "my model's.onnx", "x:1x3", "$(id)", ""}),
            "run 'my model'\\''s.onnx' x:1x3 '$(id)' ''");
}

TEST(NamePatterns, AnExactNameWinsAndAnIdleOneIsAnError) {
  const std::map<std::string, int> given{{"*", 1}, {"in_*", 2}, {"in_b", 3}};
  const std::map<std::string, int> expected{{"in_a", 2}, {"in_b", 3}, {"other", 1}};
  EXPECT_EQ(expand_keys("--x", "input", given, {"in_a", "in_b", "other"}), expected);
  EXPECT_FALSE(matches("ab*ba", "aba"));

  Names many{"attention_mask"};
  for (int index = 0; index < 20; ++index) many.push_back("past." + std::to_string(index));
  EXPECT_THAT(error_of([&] { expand("--x", "input", "atention_mask", many); }),
              HasSubstr("the nearest are \"attention_mask\""));
}

using AtomicWrite = InScratchFolder;

TEST_F(AtomicWrite, FollowsLinksKeepsPermissionsAndLeavesNothingBehind) {
  write("real", "old");
  ::chmod(path("real").c_str(), 0600);
  fs::create_symlink("real", path("link"));
  write_atomically(path("link"), "new");
  EXPECT_EQ(read_file(path("real")).text(), "new");
  EXPECT_EQ(fs::status(path("real")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  require_writable(path("unwritten"));
  EXPECT_THAT(list_folder(path("")), ElementsAre(path("link"), path("real")));
}

TEST_F(AtomicWrite, NamesTheCauseOfAFailure) {
  EXPECT_THAT(error_of([&] { require_writable(path("no/file")); }),
              HasSubstr("folder does not exist"));
  EXPECT_THAT(error_of([&] { require_writable(path("")); }), HasSubstr("is a folder"));
  EXPECT_THAT(error_of([] { write_atomically("/dev/full", "x"); }), HasSubstr("No space left"));
}

TEST(Cores, AreLimitedUnderCgroupVersion1) {
  const ScratchFolder root;
  fs::create_directory(root.path() / "cpu");
  const int all = usable_cores(root.path());
  write_atomically(root.path() / "cpu/cpu.cfs_period_us", "100000\n");
  for (const auto& [quota, cores] : {std::pair{"100000\n", 1}, {"-1\n", all}}) {
    write_atomically(root.path() / "cpu/cpu.cfs_quota_us", quota);
    EXPECT_EQ(usable_cores(root.path()), cores);
  }
}

}  // namespace
}  // namespace trtdyno::test
