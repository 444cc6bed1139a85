#include "power/sensor.hpp"

#include <thread>

namespace trtdyno::power {

std::optional<Reading> PolledSensor::next() {
  using namespace std::chrono_literals;
  std::this_thread::sleep_for(std::min<Nanos>(due_ - now(), 20ms));
  if (now() < due_) return std::nullopt;
  due_ = now() + interval_;
  Reading reading = read();
  if (reading.time == Nanos{}) reading.time = now();
  return reading;
}

fs::path system_root() {
  const std::string root = environment("TRTDYNO_SYSROOT");
  return root.empty() ? "/" : root;
}

}  // namespace trtdyno::power
