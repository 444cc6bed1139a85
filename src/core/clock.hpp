#pragma once

#include <chrono>

namespace trtdyno {

/// A span of time, or a moment on the steady clock that all sessions share.
using Nanos = std::chrono::nanoseconds;

inline Nanos now() { return std::chrono::steady_clock::now().time_since_epoch(); }

inline double to_ms(Nanos time) { return static_cast<double>(time.count()) / 1e6; }

inline double ms_since(Nanos start) { return to_ms(now() - start); }

template <class Duration>
Nanos to_nanos(Duration time) {
  return std::chrono::round<Nanos>(time);
}

}  // namespace trtdyno
