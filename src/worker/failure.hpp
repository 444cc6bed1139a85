#pragma once

#include <string>

#include "trtdyno/error.hpp"

namespace trtdyno::worker {

/// The worker was killed, crashed, timed out or sent a damaged message. Unlike after a plain
/// BackendError, the backend gave no answer, so the same request may work another time.
class WorkerFailure : public BackendError {
 public:
  using BackendError::BackendError;
};

/// The worker could not be reached, which says nothing of the request.
class Lost : public WorkerFailure {
 public:
  explicit Lost(const std::string& message, bool timed_out = false)
      : WorkerFailure(message), timed_out_(timed_out) {}
  /// Its start took all the time that there was for it.
  bool timed_out() const { return timed_out_; }

 private:
  bool timed_out_;
};

}  // namespace trtdyno::worker
