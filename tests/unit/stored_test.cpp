// The stored formats that only their own machine can use whole. tests/cli/test_stored.py has the
// rest.
#include "core/json.hpp"
#include "prepare/engine_cache.hpp"
#include "support/fixtures.hpp"
#include "tune/journal.hpp"

namespace trtdyno::test {
namespace {

std::string stored(const std::string& name) {
  return std::string(read_file(fs::path(TRTDYNO_STORED) / name).text());
}

/// Later releases may add keys, and keep these.
void expect_kept(const std::string& before, const std::string& after) {
  Json old = Json::parse(before).flatten();
  old.erase("/trtdyno");
  const Json now = Json::parse(after).flatten();
  for (const auto& [key, value] : old.items()) EXPECT_EQ(now.value(key, Json()), value) << key;
}

TEST(Stored, AJournalOfFormat1OpensWhole) {
  const std::string text = stored("journal-format-1.json");
  expect_kept(text, tuning::encode(tuning::decode_journal(text, "it")));
}

TEST(Stored, AManifestOfFormat1OpensWhole) {
  const std::string text = stored("manifest-format-1.json");
  expect_kept(text, runtime::encode_manifest(runtime::decode_manifest(text)));
}

TEST(Stored, ACachedEngineOfFormat1IsFound) {
  // A hit touches its file.
  const ScratchFolder copy;
  fs::copy(fs::path(TRTDYNO_STORED) / "cache-format-1", copy.path());
  const auto found =
      prepare::EngineCache(copy.path(), 1 << 20)
          .find("0123456789abcdef0123456789abcdef", "927658892d04dc53f5b8fa1bddae0970");
  EXPECT_THAT(as_text(present(found).bytes()), testing::StartsWith("ftrt stands for a plan"));
  EXPECT_EQ(present(runtime::data_of(present(found)).manifest).precision.requested, "fp16");
}

}  // namespace
}  // namespace trtdyno::test
