#pragma once

#include <deque>

#include "worker/cargo.hpp"
#include "core/process.hpp"
#include "trtdyno/benchmarker.hpp"

namespace trtdyno::worker {

/// The worker could not be reached, which says nothing of the request.
class Lost : public BackendError {
 public:
  using BackendError::BackendError;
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
  Reply lend_timing_cache(Request request);
  void start();
  void stop() noexcept;
  void stop_if_grown(std::size_t resident_bytes);
  Message await_answer(const Cargo& cargo);
  void hear(std::string_view line);
  [[noreturn]] void fail_ended();
  std::string label() const;
  std::string last_words() const;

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
