#pragma once

#include <deque>

#include "core/process.hpp"
#include "trtdyno/options/worker.hpp"
#include "worker/file_transfer.hpp"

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
  using WorkerFailure::WorkerFailure;
};

/// Sends requests to one worker, which it starts when needed, and again after any failure.
class Client final : public Executor {
 public:
  /// `variables` are as in ChildOptions.
  explicit Client(WorkerOptions options, Names variables = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() override { stop(); }

  Reply execute(Request request) override;

 private:
  Reply exchange(Request request);
  Reply exchange_with_timing_cache(Request request);
  void start();
  void stop() noexcept;
  void stop_if_grown(std::size_t resident_bytes);
  Message await_answer(const FileTransfer& transfer);
  void log_line(std::string_view line);
  [[noreturn]] void fail_ended();
  std::string label() const;
  std::string recent_output() const;

  WorkerOptions options_;
  Names variables_;
  std::optional<ScratchFolder> folder_;
  Reporter reporter_;
  std::unique_ptr<ChildProcess> process_;
  FrameReader reader_;
  fs::path store_;
  Names held_;
  std::size_t replies_ = 0;
  std::size_t settled_bytes_ = 0;
  std::deque<std::string> last_lines_;
};

}  // namespace trtdyno::worker
