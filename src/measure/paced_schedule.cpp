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
constexpr std::size_t kFewestToJudgeLoad = 12;

class PacedSchedule final : public Schedule {
 public:
  PacedSchedule(const Sessions& sessions, const Pace& pace, Reporter reporter, Timer timer)
      : pace_(pace), reporter_(std::move(reporter)), timer_(std::move(timer)), random_(pace.seed) {
    for (runtime::Session* session : sessions) servers_.push_back({session});
  }

  /// The queue carries over from block to block, and no request arrives during the pause.
  void run(const More& more, Samples& samples) override {
    const Nanos start = timer_.now();
    arrival_ += start - paused_;
    if (samples.size() == 0) arrival_ = std::min(arrival_, start);
    const Nanos first = std::max(start, arrival_);
    const std::size_t before = samples.size();
    for (Server& server : servers_) server.free_since = start;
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
    served_ += samples.size() - before;
    // Each request stands for the time until the next.
    if (samples.size() > before) samples.span += std::max(paused_, arrival_) - first;
    samples.overloaded = is_overloaded();
  }

  Nanos next_start() const override { return arrival_; }

 private:
  struct Server {
    runtime::Session* session;
    std::optional<Nanos> arrival;
    Nanos taken{};
    Nanos free_since{};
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
      samples.service.push_back(
          to_ms(seen - std::max(*server.arrival, std::exchange(server.free_since, seen))));
      busy_ += seen - server.taken;
      server.arrival.reset();
    }
  }

  bool is_overloaded() {
    const double capacity = static_cast<double>(served_ * servers_.size()) / (to_ms(busy_) / 1000);
    if (served_ == 0 || capacity > pace_.rate_per_s) return false;
    if (served_ < kFewestToJudgeLoad || std::exchange(warned_, true)) return true;
    reporter_.warn(
        "overloaded",
        "requests arrive faster than the {served_per_s:.0f} a second that are served, so the "
        "latency grows with the length of the run; lower --rate from {rate_per_s:g} or, if a "
        "search found it, close other programs",
        fmt::arg("served_per_s", capacity), fmt::arg("rate_per_s", pace_.rate_per_s));
    return true;
  }

  std::vector<Server> servers_;
  Pace pace_;
  Reporter reporter_;
  Timer timer_;
  std::mt19937_64 random_;
  Nanos arrival_{};
  Nanos paused_{};
  Nanos busy_{};
  std::size_t served_ = 0;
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
