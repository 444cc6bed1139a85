#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/clock.hpp"
#include "core/files.hpp"

namespace trtdyno::power {

struct Rail {
  std::string name;
  double mw = 0;
};

struct Reading {
  Nanos time{};
  std::vector<Rail> rails;
  /// Absent where the board's rule is not known.
  std::optional<double> total_mw;
  /// An energy counter, which may move less often than it is read.
  std::optional<double> counter_mj;
};

class Sensor {
 public:
  virtual ~Sensor() = default;
  /// Waits a few tens of milliseconds at most. Throws BackendError once the sensor has died.
  virtual std::optional<Reading> next() = 0;
  /// How far back a power reading's own average reaches.
  virtual Nanos lag() const { return {}; }
  /// Of a filter that the readings have passed, which forgets exponentially.
  virtual Nanos time_constant() const { return {}; }
};

/// A sensor that is asked, at a fixed interval.
class PolledSensor : public Sensor {
 public:
  explicit PolledSensor(Nanos interval) : interval_(interval) {}
  std::optional<Reading> next() final;

 private:
  virtual Reading read() = 0;

  Nanos interval_;
  Nanos due_{};
};

// Each throws BackendError, with the reason, if the sensor is not there.
std::unique_ptr<Sensor> open_nvml_sensor(const std::string& gpu_uuid, Nanos interval);
std::unique_ptr<Sensor> open_sysfs_sensor(Nanos interval);
std::unique_ptr<Sensor> open_tegrastats(Nanos interval);

/// That of the INA3221s, as sysfs shows it; zero where it does not.
Nanos monitor_time_constant();

/// Where /sys, /proc, /etc and /var are read from: TRTDYNO_SYSROOT, or else "/".
fs::path system_root();

}  // namespace trtdyno::power
