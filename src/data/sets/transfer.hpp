#pragma once

#include <functional>

#include "core/reporter.hpp"

namespace trtdyno::data {

/// Hands the content at `url` to `receive`, piece by piece. Returns why that failed, or nothing.
/// `bytes` is the size that is expected, and the most that is taken.
std::optional<std::string> transfer(const std::string& url, std::uint64_t bytes,
                                    const std::function<void(std::string_view)>& receive,
                                    const Reporter& reporter);

}  // namespace trtdyno::data
