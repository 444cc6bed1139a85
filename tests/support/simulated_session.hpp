#pragma once

#include <deque>
#include <functional>

#include "runtime/session.hpp"

namespace trtdyno::test {

/// A device whose latencies the test chooses, on a clock that moves only while it is waited for.
class SimulatedSession final : public runtime::Session {
 public:
  SimulatedSession(Nanos& clock, std::function<double()> next_ms, std::size_t depth = 1)
      : clock_(clock), next_ms_(std::move(next_ms)), depth_(depth) {}

  void submit() override {
    const Nanos start = std::max(clock_, busy_until_);
    busy_until_ = start + to_nanos(std::chrono::duration<double, std::milli>(next_ms_()));
    flights_.push_back({clock_, clock_, start, start, busy_until_, busy_until_});
    most_in_flight = std::max(most_in_flight, flights_.size());
    ++submitted;
  }
  runtime::Timestamps collect() override {
    const runtime::Timestamps times = flights_.front();
    flights_.pop_front();
    clock_ = std::max(clock_, times.end);
    return times;
  }
  bool finished() override { return clock_ >= flights_.front().end; }
  std::size_t depth() const override { return depth_; }
  void set_inputs(const TensorMap& /*inputs*/) override {}
  TensorMap outputs() override { return {}; }
  std::vector<runtime::LayerSamples> layer_times() override { return {}; }

  std::size_t submitted = 0;
  std::size_t most_in_flight = 0;

 private:
  Nanos& clock_;
  std::function<double()> next_ms_;
  std::size_t depth_;
  Nanos busy_until_{};
  std::deque<runtime::Timestamps> flights_;
};

}  // namespace trtdyno::test
