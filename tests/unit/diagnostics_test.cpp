#include "core/reporter.hpp"
#include "result/document.hpp"
#include "result/reading.hpp"
#include "support/fixtures.hpp"

namespace trtdyno::test {
namespace {

void warn_of_a_node(const Reporter& reporter) {
  reporter.warn("overflow", "{node:?} reaches {peak:g} in {0}", "some runs",
                fmt::arg("node", "a{b}"), fmt::arg("peak", 7e4), fmt::arg("runs", std::size_t{2}));
}

TEST(Diagnostics, NamedArgumentsAreTheFieldsAndSurviveTheDocument) {
  const Reporter reporter;
  warn_of_a_node(reporter);
  Result result;
  reporter.add_to(result);
  reporter.add_to(result);
  const Result read = result::decode_report(parse_json(to_json(result))).results.at(0);
  EXPECT_THAT(read.warnings, ElementsAre("\"a{b}\" reaches 70000 in some runs"));
  ASSERT_EQ(read.diagnostics.size(), 1U);
  const auto& [severity, code, fields, text] = read.diagnostics.front();
  EXPECT_EQ(std::tie(severity, code, text),
            std::tuple(Severity::warning, "overflow", read.warnings[0]));
  EXPECT_EQ(fields, (decltype(fields){{"node", "a{b}"}, {"peak", 7e4}, {"runs", std::int64_t{2}}}));
}

TEST(Diagnostics, TheyKeepTheirCodesThroughAnInnerReporter) {
  Transcript heard;
  const Reporter outer(heard.observer());
  warn_of_a_node(outer.quiet());
  EXPECT_THAT(heard.warnings, IsEmpty());
  warn_of_a_node(Reporter(outer.observer()));
  warn_of_a_node(outer);
  EXPECT_EQ(heard.warnings.size(), 1U);
  EXPECT_THAT(outer.diagnostics(), ElementsAre(testing::Field(&Diagnostic::code, "overflow")));
}

}  // namespace
}  // namespace trtdyno::test
