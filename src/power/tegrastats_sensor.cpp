#include "core/fail.hpp"
#include "core/process.hpp"
#include "power/sensor.hpp"
#include "power/tegrastats_text.hpp"

namespace trtdyno::power {
namespace {

using namespace std::chrono_literals;

class Tegrastats final : public Sensor {
 public:
  explicit Tegrastats(Nanos interval)
      : child_({"tegrastats", "--interval", fmt::format("{:.0f}", to_ms(interval))}),
        patience_(3s + 2 * interval) {}

  std::optional<Reading> next() override {
    const std::optional<std::string> line = child_.read_line(20ms);
    // Its own dates are in whole seconds, or missing.
    const Nanos arrival = now();
    auto reports = parse_tegrastats(line.value_or(""));
    if (!reports.empty()) {
      heard_ = arrival;
      return Reading{arrival, std::move(reports.front())};
    }
    if (!line && child_.output_ended()) fail("tegrastats ended");
    if (arrival - heard_ > patience_)
      fail("tegrastats has reported nothing for {:.0f} s", to_ms(patience_) / 1000);
    return std::nullopt;
  }

  Nanos time_constant() const override { return monitor_time_constant(); }

 private:
  ChildProcess child_;
  Nanos patience_;
  Nanos heard_ = now();
};

}  // namespace

std::unique_ptr<Sensor> open_tegrastats(Nanos interval) {
  return std::make_unique<Tegrastats>(interval);
}

}  // namespace trtdyno::power
