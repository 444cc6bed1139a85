#include "precision/fault_search.hpp"

#include "support/fixtures.hpp"

namespace trtdyno::test {
namespace {

/// Of `count` layers that each do a harm of 1, but for those in `harms`. Also gives the trials.
std::pair<Names, int> most_harmful_of(int count, const std::map<std::string, double>& harms) {
  Names layers;
  for (int at = 0; at < count; ++at) layers.push_back(std::to_string(at));
  int trials = 0;
  Names found = precision::find_most_harmful(layers, [&](const Names& alone) {
    ++trials;
    double sum = 0;
    for (const std::string& layer : alone) sum += harms.contains(layer) ? harms.at(layer) : 1;
    return sum;
  });
  return {found, trials};
}

TEST(MostHarmful, AreOnlyThoseThatDoMostOfTheHarm) {
  EXPECT_THAT(most_harmful_of(128, {{"7", 300}, {"90", 400}}).first,
              testing::ElementsAre("90", "7"));
}

TEST(MostHarmful, AreAllFoundWhereOneHidesTheHarmOfAnother) {
  const std::map<std::string, double> harms{{"a", 10}, {"b", 0.1}, {"c", 8}, {"d", 0.1}};
  const auto largest = [&](const Names& alone) {
    double most = 0;
    for (const std::string& layer : alone) most = std::max(most, harms.at(layer));
    return most;
  };
  EXPECT_THAT(precision::find_most_harmful({"a", "b", "c", "d"}, largest),
              testing::ElementsAre("a", "c"));
}

TEST(MostHarmful, AreFoundInBoundedTrialsWhereTheHarmIsSpreadWidely) {
  const auto [found, trials] = most_harmful_of(128, {{"7", 3}, {"40", 3}, {"90", 3}, {"127", 3}});
  EXPECT_THAT(found, testing::UnorderedElementsAre("7", "40", "90", "127"));
  EXPECT_LE(trials, 48);
}

}  // namespace
}  // namespace trtdyno::test
