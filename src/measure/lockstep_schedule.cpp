#include <optional>

#include "measure/schedule.hpp"

namespace trtdyno::measure {
namespace {

/// From the first start to the last end, phase by phase.
runtime::Timestamps enclose(const runtime::Timestamps& a, const runtime::Timestamps& b) {
  return {std::min(a.submitted, b.submitted),
          std::max(a.enqueued, b.enqueued),
          std::min(a.start, b.start),
          std::min(a.compute_start, b.compute_start),
          std::max(a.compute_end, b.compute_end),
          std::max(a.end, b.end)};
}

class LockstepSchedule final : public Schedule {
 public:
  explicit LockstepSchedule(Sessions sessions) : sessions_(std::move(sessions)) {}

  void run(const More& more, Samples& samples) override {
    samples.members.resize(sessions_.size());
    for (std::optional<Nanos> covered; more();) {
      const runtime::Timestamps round = run_round(samples.members);
      samples.add(round, round.start);
      samples.span += round.end - covered.value_or(round.start);
      covered = round.end;
    }
    for (Samples& member : samples.members) member.span = samples.span;
  }

 private:
  runtime::Timestamps run_round(std::vector<Samples>& members) {
    for (runtime::Session* session : sessions_) session->submit();
    runtime::Timestamps round;
    for (std::size_t index = 0; index < sessions_.size(); ++index) {
      const runtime::Timestamps times = sessions_[index]->collect();
      members[index].add(times, times.start);
      round = index == 0 ? times : enclose(round, times);
    }
    return round;
  }

  Sessions sessions_;
};

}  // namespace

std::unique_ptr<Schedule> lockstep(Sessions sessions) {
  return std::make_unique<LockstepSchedule>(std::move(sessions));
}

}  // namespace trtdyno::measure
