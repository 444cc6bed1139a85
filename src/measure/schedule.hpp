#pragma once

#include <functional>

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
};

/// One inference after another, with no gap between them.
class SerialSchedule final : public Schedule {
 public:
  explicit SerialSchedule(runtime::Session& session) : session_(session) {}
  void run(const More& more, Samples& samples) override;

 private:
  runtime::Session& session_;
  Nanos typical_{};
};

}  // namespace trtdyno::measure
