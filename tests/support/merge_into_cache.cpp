// Appends text to a cache file, under the lock that timing caches take: merge_into_cache FILE TEXT
#include <iostream>

#include "runtime/cache_file.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace trtdyno;
  if (argc != 3) return 2;
  const Reporter reporter(
      {.on_message = [](Severity, std::string_view text) { std::cerr << text << '\n'; }});
  runtime::CacheFile(argv[1], "timing cache", reporter).save([&](const Bytes& other) {
    return Bytes::own(std::string(other.text()) + argv[2]);
  });
}
