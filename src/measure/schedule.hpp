#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "measure/samples.hpp"
#include "runtime/session.hpp"

namespace trtdyno::measure {

/// Asked before each inference whether to issue it.
using More = std::function<bool()>;

/// A way of issuing inferences to sessions.
class Schedule {
 public:
  virtual ~Schedule() = default;

  /// Issues one block of inferences and adds them to `samples`. Nothing is in flight afterwards.
  virtual void run(const More& more, Samples& samples) = 0;
  /// The earliest that it would issue the next one.
  virtual Nanos next_start() const { return {}; }
};

/// How a timing is spread over several loads of an engine.
struct Loads {
  int count = 1;
  /// Replaces the schedule by one on fresh sessions.
  std::function<Schedule&()> renew;
  /// How far separate processes differ beyond that, as a share.
  double error_between_processes = 0;
};

using Sessions = std::vector<runtime::Session*>;

/// One inference after another. The gaps between them count against the throughput, unless they
/// are the measurement's own doing, as a flush of the cache is.
std::unique_ptr<Schedule> serial(runtime::Session& session, bool gaps_count = true);

/// Keeps every session as full as it can be.
std::unique_ptr<Schedule> pipelined(Sessions sessions);

/// Starts all sessions together and waits for all. The samples are of the rounds, and their
/// members are the sessions' own.
std::unique_ptr<Schedule> lockstep(Sessions sessions);

/// The host's clock and a way to let it pass, which tests replace.
struct Timer {
  std::function<Nanos()> now;
  /// Returns at the given moment or, for a distant one, earlier.
  std::function<void(Nanos)> wait_until;
};

Timer real_timer();

struct Pace {
  double rate_per_s = 0;
  bool poisson = false;
  std::uint64_t seed = 0;
};

/// Requests arrive on their own time and wait for a free session. A latency runs from the arrival
/// until the host sees the end. Warns if the queue only grows.
std::unique_ptr<Schedule> paced(const Sessions& sessions, const Pace& pace,
                                const Reporter& reporter, Timer timer = real_timer());

}  // namespace trtdyno::measure
