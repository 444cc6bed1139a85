#include "core/hash.hpp"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace trtdyno {

std::string content_hash(const std::vector<ByteView>& parts) { return hash_of(source_of(parts)); }

std::string hash_of(const ByteSource& source) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  source([&](ByteView part) { XXH3_128bits_update(&state, part.data(), part.size()); });
  const XXH128_hash_t digest = XXH3_128bits_digest(&state);
  return fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
}

std::uint64_t seeded_hash(std::string_view text, std::uint64_t seed) {
  return XXH64(text.data(), text.size(), seed);
}

}  // namespace trtdyno
