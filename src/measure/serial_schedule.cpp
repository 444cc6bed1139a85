#include <optional>
#include <utility>

#include "measure/schedule.hpp"

namespace trtdyno::measure {

namespace {

using namespace std::chrono_literals;

class SerialSchedule final : public Schedule {
 public:
  SerialSchedule(runtime::Session& session, bool gaps_count)
      : session_(session), gaps_count_(gaps_count) {}
  void run(const More& more, Samples& samples) override;

 private:
  runtime::Session& session_;
  bool gaps_count_;
  Nanos typical_{};
};

void SerialSchedule::run(const More& more, Samples& samples) {
  // The first inference into an empty queue is timed with its launch, some microseconds. It is
  // left out, unless inferences are so long that this does not show.
  bool lead_in = session_.depth() > 1 && typical_ < 20ms;
  std::size_t in_flight = lead_in ? 1 : 0;
  if (lead_in) session_.submit();

  std::optional<Nanos> covered;
  for (bool issuing = true; issuing || in_flight > 0;) {
    while (issuing && in_flight < session_.depth()) {
      issuing = more();
      if (!issuing) break;
      session_.submit();
      ++in_flight;
    }
    if (in_flight == 0) break;
    const runtime::Timestamps times = session_.collect();
    --in_flight;
    typical_ = times.end - times.start;
    if (!std::exchange(lead_in, false)) {
      samples.add(times, times.start);
      samples.span += times.end - covered.value_or(times.start);
    }
    if (gaps_count_) covered = times.end;
  }
}

}  // namespace

std::unique_ptr<Schedule> serial(runtime::Session& session, bool gaps_count) {
  return std::make_unique<SerialSchedule>(session, gaps_count);
}

}  // namespace trtdyno::measure
