#include "core/process.hpp"

#include <csignal>

#include "support/fixtures.hpp"
#include "worker/failure.hpp"
#include "worker/frames.hpp"

namespace trtdyno::test {
namespace {

using namespace std::chrono_literals;

TEST(ChildProcess, GetsItsWordsAndVariablesAsTheyAre) {
  ::setenv("TRTDYNO_TEST_KEPT", "a:b", 1);
  ::setenv("TRTDYNO_TEST_EMPTIED", "full", 1);
  const std::string script =
      R"(printf '[%s]' "$@" "$TRTDYNO_TEST_KEPT" "${TRTDYNO_TEST_EMPTIED-unset}")";
  ChildProcess child({"sh", "-c", script, "sh", "", "\"a b\"", "\xff"},
                     {.variables = {"TRTDYNO_TEST_EMPTIED="}});
  EXPECT_EQ(child.read_line(60s), "[][\"a b\"][\xff][a:b][]");
  EXPECT_EQ(child.wait(), 0);
}

TEST(ChildProcess, EndsThoughItsChildHoldsThePipe) {
  ChildProcess child({"sh", "-c", "sleep 100 & echo last; kill -SEGV $$"});
  EXPECT_EQ(child.read_line(60s), "last");
  EXPECT_EQ(child.read_line(60s), std::nullopt);
  EXPECT_TRUE(child.output_ended());
  EXPECT_EQ(child.wait(), -SIGSEGV);
}

TEST(ChildProcess, SaysWhyItCannotStart) {
  EXPECT_THROW(ChildProcess({"no-such-program"}), BackendError);
  EXPECT_THAT([] { ChildProcess({"/dev/null"}); },
              testing::ThrowsMessage<BackendError>(testing::HasSubstr("Permission denied")));
}

TEST(Frames, NoTextInsideAMessageGoesUnnoticed) {
  const auto frames =
      worker::frame({{{"kind", "reply"}, {"ms", 125}}, {Bytes::own(std::string("plan"))}});
  const std::string whole = std::string(frames[0].text()).append(frames[1].text());
  for (std::size_t at = whole.find('\n') + 1; at < whole.size(); ++at) {
    for (const char* const text : {"7", "\n", "cron: done\n"}) {
      worker::FrameReader reader;
      reader.feed(whole);
      ASSERT_TRUE(reader.next());
      reader.feed(std::string(whole).insert(at, text));
      EXPECT_THROW(reader.next(), worker::WorkerFailure) << at << text;
    }
  }
}

}  // namespace
}  // namespace trtdyno::test
