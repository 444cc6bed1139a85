#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <span>
#include <thread>
#include <vector>

#include "core/bytes.hpp"
#include "core/system.hpp"

namespace trtdyno {

/// Calls `work` for every index below `count`, on so many threads. Once all are done, the exception
/// of the lowest index that threw comes out.
inline void in_parallel(std::size_t count, std::size_t threads,
                        const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> next = 0;
  const auto take = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        failures[index] = std::current_exception();
      }
    }
  };
  std::vector<std::jthread> helpers;
  for (std::size_t thread = 1; thread < std::min(threads, count); ++thread)
    helpers.emplace_back(take);
  take();
  helpers.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

inline void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& work) {
  static const auto threads = static_cast<std::size_t>(usable_cores());
  in_parallel(count, threads, work);
}

/// One core copies at a fraction of the memory's speed, and a GPU would wait for its batches.
inline void copy_on_all_cores(std::span<const std::byte> from, std::byte* to) {
  constexpr std::size_t kPiece = std::size_t{1} << 20U;
  constexpr std::size_t kMostThreads = 8;
  const std::size_t pieces = (from.size() + kPiece - 1) / kPiece;
  static const auto threads = std::min(kMostThreads, static_cast<std::size_t>(usable_cores()));
  in_parallel(pieces, pieces > 2 ? threads : 1, [&](std::size_t piece) {
    const std::size_t start = piece * kPiece;
    copy_bytes(from.subspan(start, std::min(kPiece, from.size() - start)), to + start);
  });
}

}  // namespace trtdyno
