#include <deque>

#include "measure/schedule.hpp"

namespace trtdyno::measure {
namespace {

/// Inferences that run while the pipeline fills or drains meet less competition than the rest. So
/// the counted ones have uncounted ones before and after them.
class PipelinedSchedule final : public Schedule {
 public:
  explicit PipelinedSchedule(Sessions sessions) : sessions_(std::move(sessions)) {}

  void run(const More& more, Samples& samples) override {
    for (std::size_t level = 0; level < sessions_.front()->depth(); ++level) {
      for (runtime::Session* session : sessions_) submit(*session, false);
    }
    Nanos opened{};
    Nanos closed{};
    for (bool issuing = true; !flights_.empty();) {
      const auto [session, counted] = flights_.front();
      flights_.pop_front();
      const runtime::Timestamps times = session->collect();
      if (counted) {
        samples.add(times, times.start);
        closed = std::max(closed, times.end);
        --awaited_;
      } else if (closed == Nanos{}) {
        opened = std::max(opened, times.end);
      }
      issuing = issuing && more();
      if (issuing || awaited_ > 0) submit(*session, issuing);
    }
    samples.span += std::max(closed - opened, Nanos{});
  }

 private:
  void submit(runtime::Session& session, bool counted) {
    session.submit();
    flights_.emplace_back(&session, counted);
    awaited_ += counted ? 1 : 0;
  }

  Sessions sessions_;
  std::deque<std::pair<runtime::Session*, bool>> flights_;
  std::size_t awaited_ = 0;
};

}  // namespace

std::unique_ptr<Schedule> pipelined(Sessions sessions) {
  return std::make_unique<PipelinedSchedule>(std::move(sessions));
}

}  // namespace trtdyno::measure
