#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/bytes.hpp"

namespace trtdyno {

/// The 128-bit XXH3 of `parts` laid end to end, in hexadecimal, as `xxh128sum` prints it.
/// It tells contents apart; it is no defence against a forger.
std::string content_hash(const std::vector<ByteView>& parts);
std::string hash_of(const ByteSource& source);

std::uint64_t seeded_hash(std::string_view text, std::uint64_t seed);

}  // namespace trtdyno
