#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace trtdyno {

/// Calls `work`, which does not throw, for every index below `count`, on so many threads.
inline void in_parallel(std::size_t count, std::size_t threads,
                        const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::jthread> helpers;
  for (std::size_t thread = 1; thread < std::min(threads, count); ++thread)
    helpers.emplace_back(take);
  take();
}

}  // namespace trtdyno
