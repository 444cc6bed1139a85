#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <random>
#include <thread>
#include <utility>

#include "measure/schedule.hpp"

namespace trtdyno::measure {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kPollPeriod = 2us;
constexpr Nanos kLongestSleep = 50ms;
// A sleep may overshoot by this much, which would count as latency.
constexpr Nanos kSpin = 500us;
constexpr std::size_t kFewestToJudgeLoad = 30;

class PacedSchedule final : public Schedule {
 public:
  PacedSchedule(const Sessions& sessions, const Pace& pace, Reporter reporter, Timer timer)
      : pace_(pace), reporter_(std::move(reporter)), timer_(std::move(timer)) {
    for (runtime::Session* session : sessions) servers_.push_back({session});
  }

  /// The queue carries over from block to block, and no request arrives during the pause.
  void run(const More& more, Samples& samples) override {
    const Nanos start = timer_.now();
    arrival_ += start - paused_;
    busy_ = {};
    const std::size_t before = samples.size();
    for (bool wanted = more(); wanted || any_busy();) {
      collect_finished(samples);
      const auto free =
          std::ranges::find_if(servers_, [](const Server& server) { return !server.arrival; });
      if (wanted && free != servers_.end() && timer_.now() >= arrival_) {
        serve(*free);
        wanted = more();
      } else if (any_busy()) {
        timer_.wait_until(timer_.now() + kPollPeriod);
      } else if (wanted) {
        timer_.wait_until(arrival_);
        wanted = !reporter_.cancelled();
      }
    }
    paused_ = timer_.now();
    samples.span += paused_ - start;
    warn_if_overloaded(samples.size() - before);
  }

 private:
  struct Server {
    runtime::Session* session;
    std::optional<Nanos> arrival;
    Nanos taken{};
  };

  bool any_busy() const {
    return std::ranges::any_of(servers_,
                               [](const Server& server) { return server.arrival.has_value(); });
  }

  void serve(Server& server) {
    server.arrival = arrival_;
    server.taken = timer_.now();
    server.session->submit();
    const double uniform = (static_cast<double>(random_() >> 11U) + 0.5) * 0x1p-53;
    arrival_ += to_nanos(
        std::chrono::duration<double>((pace_.poisson ? -std::log(uniform) : 1) / pace_.rate_per_s));
  }

  void collect_finished(Samples& samples) {
    for (Server& server : servers_) {
      if (!server.arrival || !server.session->finished()) continue;
      // Both ends are on the host's clock, from which a device's drifts.
      const Nanos seen = timer_.now();
      const runtime::Timestamps times = server.session->collect();
      samples.add(times, times.end - (seen - *server.arrival));
      busy_ += seen - server.taken;
      server.arrival.reset();
    }
  }

  void warn_if_overloaded(std::size_t served) {
    const double capacity = static_cast<double>(served * servers_.size()) / (to_ms(busy_) / 1000);
    if (served < kFewestToJudgeLoad || capacity > pace_.rate_per_s || std::exchange(warned_, true))
      return;
    reporter_.warn(
        "overloaded",
        "requests arrive faster than the {served_per_s:.0f} a second that are served, so the "
        "latency grows with the length of the run; lower --rate from {rate_per_s:g}",
        fmt::arg("served_per_s", capacity), fmt::arg("rate_per_s", pace_.rate_per_s));
  }

  std::vector<Server> servers_;
  Pace pace_;
  Reporter reporter_;
  Timer timer_;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): every run meets the same arrivals
  std::mt19937_64 random_{1};
  Nanos arrival_{};
  Nanos paused_{};
  Nanos busy_{};
  bool warned_ = false;
};

}  // namespace

Timer real_timer() {
  const auto wait_until = [](Nanos moment) {
    if (const Nanos asleep = moment - now() - kSpin; asleep > 0ns) {
      std::this_thread::sleep_for(std::min(asleep, kLongestSleep));
    } else {
      while (now() < moment) std::this_thread::yield();
    }
  };
  return {now, wait_until};
}

std::unique_ptr<Schedule> paced(const Sessions& sessions, const Pace& pace,
                                const Reporter& reporter, Timer timer) {
  return std::make_unique<PacedSchedule>(sessions, pace, reporter, std::move(timer));
}

}  // namespace trtdyno::measure
