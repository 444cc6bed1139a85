#pragma once

#include <memory>
#include <string>

#include "core/gpu_identity.hpp"
#include "power/rules.hpp"
#include "power/sensor.hpp"
#include "trtdyno/options/measure.hpp"

namespace trtdyno::power {

/// A sensor that has given a real reading, with its board's rule.
class Source {
 public:
  /// Opens the source that the options name, or else the best that works. `gpu` is empty for
  /// work on the CPU. Throws BackendError, with each source's reason, if none does.
  Source(const EnergyOptions& options, const GpuIdentity& gpu);

  /// "nvml", "sysfs" or "tegrastats".
  const std::string& name() const { return name_; }
  const Rule& rule() const { return rule_; }
  const Reading& first() const { return first_; }
  Nanos interval() const { return interval_; }
  Nanos lag() const { return sensor_->lag(); }
  Nanos time_constant() const { return sensor_->time_constant(); }

  /// As Sensor::next(), with the total filled in.
  std::optional<Reading> next();

 private:
  void open(const std::string& name, const EnergyOptions& options, const GpuIdentity& gpu);

  std::string name_;
  Nanos interval_{};
  std::unique_ptr<Sensor> sensor_;
  Rule rule_;
  Reading first_;
};

/// Rejects an unknown source, or an interval that makes no sense.
void check_options(const EnergyOptions& options);

}  // namespace trtdyno::power
