#pragma once

#include <memory>

#include "backends/cuda/device.hpp"
#include "backends/cuda/resources.hpp"

namespace trtdyno::cuda {

/// One moment known both as a CUDA event and on the host's clock, to within some microseconds.
/// All sessions on a device share it, so their timestamps can be compared exactly.
class ClockAnchor {
 public:
  /// Renewed every few seconds, since the driver gives elapsed times in single precision.
  static std::shared_ptr<const ClockAnchor> recent(const Device& device);

  ClockAnchor();
  Nanos time_of(const Event& event) const { return host_time_ + event.since(event_); }

 private:
  Stream stream_;
  Event event_;
  Nanos host_time_{};
};

}  // namespace trtdyno::cuda
