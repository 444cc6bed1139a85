// A Jetson's INA power monitors. Bus and hwmon numbers vary, so rails are found by their labels.
#include <unistd.h>

#include <cerrno>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "power/sensor.hpp"

namespace trtdyno::power {
namespace {

struct Channel {
  std::string name;
  /// The product of these files' numbers and `scale` is the power in mW.
  std::vector<fs::path> factors;
  double scale = 1;
};

/// The folders that hold the readings of every chip that `driver` is bound to.
std::vector<fs::path> chips_of(const char* driver) {
  std::vector<fs::path> folders;
  for (const fs::path& device : list_folder(system_root() / "sys/bus/i2c/drivers" / driver)) {
    std::ranges::copy(list_folder(device / "hwmon"), std::back_inserter(folders));
    std::ranges::copy_if(
        list_folder(device), std::back_inserter(folders),
        [](const fs::path& entry) { return entry.filename().string().starts_with("iio"); });
  }
  return folders;
}

std::string read_text(const fs::path& file) {
  try {
    return std::string(trim(read_file(file).text()));
  } catch (const InputError& error) {
    const bool denied = ::access(file.c_str(), R_OK) != 0 && errno == EACCES;
    fail("{}{}", error.what(), denied ? "; run as root, or make the rails readable" : "");
  }
}

std::vector<Channel> find_channels() {
  std::vector<Channel> channels;
  const auto add = [&](const fs::path& label, std::vector<fs::path> factors, double scale) {
    if (!path_exists(label)) return;
    const std::string name = read_text(label);
    if (name != "NC" && !holds(names_of(channels), name))
      channels.push_back({name, std::move(factors), scale});
  };
  for (const fs::path& chip : chips_of("ina3221x")) {
    for (const int n : {0, 1, 2})
      add(chip / fmt::format("rail_name_{}", n), {chip / fmt::format("in_power{}_input", n)}, 1);
  }
  for (const fs::path& chip : chips_of("ina3221")) {
    for (const int n : {1, 2, 3}) {
      add(chip / fmt::format("in{}_label", n),
          {chip / fmt::format("in{}_input", n), chip / fmt::format("curr{}_input", n)}, 1e-3);
    }
  }
  // Thor's input has a monitor of its own, with no label.
  if (const auto chips = chips_of("ina238"); chips.size() == 1)
    channels.push_back({"VIN", {chips.front() / "power1_input"}, 1e-3});
  return channels;
}

class SysfsSensor final : public PolledSensor {
 public:
  explicit SysfsSensor(Nanos interval) : PolledSensor(interval) {
    if (channels_.empty()) fail("there are no INA power rails under /sys/bus/i2c/drivers");
  }

  Nanos time_constant() const override { return monitor_time_constant(); }

 private:
  Reading read() override {
    Reading reading;
    for (const Channel& channel : channels_) {
      double mw = channel.scale;
      for (const fs::path& file : channel.factors) {
        const auto number = to_number(read_text(file));
        if (!number) fail("{} holds no number", quote(file.string()));
        mw *= *number;
      }
      reading.rails.push_back({channel.name, mw});
    }
    return reading;
  }

  std::vector<Channel> channels_ = find_channels();
};

}  // namespace

/// At each conversion the chip moves its reading by 1/samples of the difference, so the constant is
/// what Linux calls the update interval: samples times the time to convert all channels.
Nanos monitor_time_constant() {
  for (const fs::path& chip : chips_of("ina3221")) {
    const auto number = [&](const char* file) {
      return to_number(read_system_file(chip / file).value_or("")).value_or(0);
    };
    if (number("samples") > 1) return to_nanos(Seconds(number("update_interval") / 1000));
  }
  return {};
}

std::unique_ptr<Sensor> open_sysfs_sensor(Nanos interval) {
  return std::make_unique<SysfsSensor>(interval);
}

}  // namespace trtdyno::power
