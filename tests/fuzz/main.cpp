// For libFuzzer. An input's first byte picks the parser, and `fuzzer --seeds=DIR` starts a corpus.
#include <cstdint>

#include "core/atomic_file.hpp"
#include "fuzz/targets.hpp"

using trtdyno::test::fuzz_targets;

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  const std::string_view flag = "--seeds=";
  const std::string_view first = *count > 1 ? (*words)[1] : "";
  for (char place = 0; const auto& target : fuzz_targets()) {
    for (std::size_t at = 0; first.starts_with(flag) && at < target.seeds.size(); ++at) {
      const std::string name = "/" + target.name + std::to_string(at);
      trtdyno::write_atomically(std::string(first.substr(flag.size())) + name,
                                place + target.seeds[at]);
    }
    ++place;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size > 0) fuzz_targets()[data[0] % fuzz_targets().size()].takes({data + 1, data + size});
  return 0;
}
