#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <thread>

#include "core/hash.hpp"
#include "prepare/engine_cache.hpp"
#include "runtime/cache_file.hpp"
#include "support/fixtures.hpp"

namespace trtdyno::test {
namespace {

using namespace std::chrono_literals;

/// A stand-in cache format: one entry a line, and a last line that shows it is whole.
std::optional<std::set<std::string>> entries_of(std::string_view text) {
  if (text.empty()) return std::set<std::string>();
  if (!text.ends_with("\nend")) return std::nullopt;
  const Names lines = split(text, "\n");
  return std::set(lines.begin(), lines.end() - 1);
}

void add_entry(const fs::path& path, const std::string& entry,
               const Reporter& reporter = Reporter()) {
  runtime::CacheFile cache(path, "timing cache", reporter);
  std::set<std::string> own{entry};
  cache.load([&](const Bytes& bytes) {
    auto entries = entries_of(bytes.text());
    if (entries) own.merge(*entries);
    return entries.has_value();
  });
  cache.save([&](const Bytes& other) -> std::optional<Bytes> {
    auto entries = entries_of(other.text());
    if (!entries) return std::nullopt;
    entries->merge(own);
    return Bytes::own(join({entries->begin(), entries->end()}, "\n") + "\nend");
  });
}

pid_t in_child(const std::function<void()>& work) {
  const pid_t child = ::fork();
  if (child != 0) return child;
  work();
  ::_exit(0);
}

void kill_after(pid_t child, std::chrono::microseconds delay) {
  std::this_thread::sleep_for(delay);
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
}

using SharedCache = InScratchFolder;

TEST_F(SharedCache, EightProcessesLoseNoEntry) {
  std::vector<pid_t> children(8);
  for (pid_t& child : children) {
    child = in_child([&] {
      for (int entry = 0; entry < 25; ++entry)
        add_entry(path("cache"), std::to_string(::getpid()) + "." + std::to_string(entry));
    });
  }
  for (const pid_t child : children) ::waitpid(child, nullptr, 0);
  EXPECT_EQ(present(entries_of(read_file(path("cache")).text())).size(), 200U);
}

TEST_F(SharedCache, ThreadsLoseNoEntryEither) {
  {
    std::vector<std::jthread> threads(8);
    for (std::size_t index = 0; index < threads.size(); ++index) {
      threads[index] =
          std::jthread([&, index] { add_entry(path("cache"), std::to_string(index)); });
    }
  }
  EXPECT_EQ(present(entries_of(read_file(path("cache")).text())).size(), 8U);
}

TEST_F(SharedCache, AKillAtAnyMomentLeavesItWholeAndUnlocked) {
  add_entry(path("cache"), std::string(1 << 20, 'x'));
  std::size_t known = 1;
  for (int round = 0; round < 40; ++round) {
    kill_after(in_child([&] {
                 for (int entry = 0;; ++entry)
                   add_entry(path("cache"), std::to_string(round) + "." + std::to_string(entry));
               }),
               round * 500us);
    add_entry(path("cache"), "after " + std::to_string(round));
    const std::size_t count = present(entries_of(read_file(path("cache")).text())).size();
    ASSERT_GT(count, known);
    known = count;
  }
}

TEST_F(SharedCache, AForeignOrCutFileIsWarnedOfAndKept) {
  Transcript heard;
  add_entry(write("cut", "a\nb\ne"), "new", Reporter(heard.observer()));
  EXPECT_EQ(read_file(path("cut")).text(), "a\nb\ne");
  add_entry(write("empty", ""), "new", Reporter(heard.observer()));
  EXPECT_EQ(read_file(path("empty")).text(), "new\nend");
  EXPECT_THAT(heard.warnings, ElementsAre(HasSubstr("as it is"), HasSubstr("is empty")));
}

class Engines : public InScratchFolder {
 protected:
  static Model plan(char fill, std::size_t size = 10000) {
    const Bytes bytes = Bytes::own(std::string(size, fill));
    return runtime::model_of_plan(bytes,
                                  runtime::Manifest{.plan_hash = content_hash({bytes.view()})});
  }
  // NOLINTNEXTLINE(modernize-return-braced-init-list)
  static std::string key(char letter) { return std::string(32, letter); }
};

TEST_F(Engines, TheLeastRecentlyUsedGoFirst) {
  const prepare::EngineCache cache(path("engines"), 25000);
  for (const char letter : {'a', 'b'}) {
    cache.store(key(letter), plan(letter), Reporter());
    std::this_thread::sleep_for(20ms);
  }
  EXPECT_EQ(as_text(present(cache.find(key('a'), "")).bytes()), std::string(10000, 'a'));
  std::this_thread::sleep_for(20ms);
  cache.store(key('c'), plan('c'), Reporter());
  EXPECT_TRUE(cache.find(key('a'), ""));
  EXPECT_FALSE(cache.find(key('b'), ""));
  write("engines/mine.engine", "not the cache's");
  EXPECT_EQ(cache.prune(0).size(), 2U);
  EXPECT_THAT(list_folder(path("engines")), ElementsAre(path("engines/mine.engine")));
}

TEST_F(Engines, ADamagedEntryIsAMiss) {
  const prepare::EngineCache cache(path("engines"), 1 << 20);
  cache.store(key('a'), plan('a'), Reporter());
  const std::string name = "engines/" + key('a') + ".engine";
  std::string content(read_file(path(name)).text());
  content.back() = 'b';
  for (const std::size_t size :
       {content.size(), content.size() - 1, std::size_t{100}, std::size_t{0}}) {
    write(name, content.substr(0, size));
    EXPECT_FALSE(cache.find(key('a'), "")) << size;
  }
}

TEST_F(Engines, TroubleInStoringIsOnlyAWarning) {
  Transcript heard;
  prepare::EngineCache(write("file", "") / "engines", 1 << 20)
      .store(key('a'), plan('a'), Reporter(heard.observer()));
  prepare::EngineCache(path("engines"), 100).store(key('a'), plan('a'), Reporter(heard.observer()));
  EXPECT_THAT(heard.warnings,
              ElementsAre(HasSubstr("set XDG_CACHE_HOME"), HasSubstr("raise TRTDYNO_CACHE_LIMIT")));
}

TEST_F(Engines, WritersThatRaceAndAreKilledLeaveOnlyWholeEntries) {
  const prepare::EngineCache cache(path("engines"), 5 << 20);
  const auto churn = [&] {
    for (char letter = 'a';; letter = letter == 'h' ? 'a' : static_cast<char>(letter + 1))
      cache.store(key(letter), plan(letter, 1 << 20), Reporter());
  };
  cache.store(key('a'), plan('a', 1 << 20), Reporter());
  for (int round = 0; round < 30; ++round) {
    const pid_t rival = in_child(churn);
    kill_after(in_child(churn), round * 700us);
    kill_after(rival, 100us);
    ASSERT_FALSE(cache.list().empty());
    for (const auto& entry : cache.list())
      ASSERT_EQ(as_text(present(cache.find(entry.key, "")).bytes()).back(), entry.key.front());
  }
}

}  // namespace
}  // namespace trtdyno::test
