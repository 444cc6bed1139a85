#include "backends/cuda/shared_clock.hpp"

#include <map>
#include <mutex>

namespace trtdyno::cuda {

using namespace std::chrono_literals;

ClockAnchor::ClockAnchor() {
  // The first use of a stream is slow, which would blur the moment.
  for (int attempt = 0; attempt < 2; ++attempt) {
    event_.record(stream_);
    event_.synchronize();
    host_time_ = now();
  }
}

std::shared_ptr<const ClockAnchor> ClockAnchor::recent(const Device& device) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<const ClockAnchor>> anchors;
  const std::scoped_lock lock(mutex);
  auto anchor = anchors[device.index].lock();
  if (!anchor || now() - anchor->host_time_ > 10s) {
    anchor = std::make_shared<const ClockAnchor>();
    anchors[device.index] = anchor;
  }
  return anchor;
}

}  // namespace trtdyno::cuda
