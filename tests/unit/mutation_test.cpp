#include <random>

#include "fuzz/targets.hpp"
#include "support/fixtures.hpp"

namespace trtdyno::test {
namespace {

std::string mutated(std::string text, std::mt19937& random) {
  const Names odd{"-1",  "1e999", "99999999999999999999", "null", "[", "\"", "'", ",", "\n", "\xff",
                  "0.5", "{}"};
  for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits)
    text.replace(random() % text.size(), random() % 4,
                 random() % 3 == 0 ? "" : odd[random() % odd.size()]);
  return text;
}

TEST(Parsers, TakeOrRefuseDamagedInputAndDoNothingWorse) {
  std::mt19937 random(0);  // NOLINT(bugprone-random-generator-seed)
  for (const FuzzTarget& target : fuzz_targets()) {
    for (const std::string& seed : target.seeds) {
      EXPECT_TRUE(target.takes(seed)) << target.name;
      for (int run = 0; run < 1000; ++run) {
        const std::string input = mutated(seed, random);
        ASSERT_NO_THROW(target.takes(input)) << target.name << ": " << printable(input);
      }
    }
  }
}

}  // namespace
}  // namespace trtdyno::test
