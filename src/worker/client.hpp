#pragma once

#include <deque>

#include "core/process.hpp"
#include "trtdyno/options/worker.hpp"
#include "worker/failure.hpp"
#include "worker/file_transfer.hpp"

namespace trtdyno::worker {

/// How long a worker with this `timeout` has to send its greeting.
Seconds time_to_start(std::optional<Seconds> timeout);

/// Sends requests to one worker, which it starts when needed, and again after any failure.
class Client final : public Executor {
 public:
  /// `variables` are as in ChildOptions.
  explicit Client(WorkerOptions options, Names variables = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() override { stop(); }

  Reply execute(Request request) override;
  /// For messages.
  std::string label() const;

 private:
  Reply exchange(Request request);
  Reply exchange_once(Request request);
  Reply exchange_with_timing_cache(Request request);
  void start();
  void stop() noexcept;
  void stop_if_grown(std::size_t resident_bytes);
  Message await_answer(const FileTransfer& transfer);
  void log_line(std::string_view line);
  [[noreturn]] void fail_ended();
  [[noreturn]] void fail_timed_out(Seconds timeout) const;
  std::string recent_output() const;

  WorkerOptions options_;
  Names variables_;
  /// A worker on this machine keeps its files here, so that they can be removed after its crash.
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
