#pragma once

#include <condition_variable>

#include "worker/client.hpp"

namespace trtdyno::worker {

/// Workers that several threads share, each doing one thing at a time.
class Pool {
 public:
  explicit Pool(const std::vector<WorkerOptions>& workers, const Names& variables = {});
  std::size_t size() const { return slots_.size(); }

  /// Calls `work` with a worker to itself, once one is free. If that worker is lost, the work
  /// starts again on another, or on the last one once more.
  void with_worker(const Reporter& reporter, const std::function<void(Executor&)>& work);
  /// The same for one request. Among several workers, each model of GPU has its own timing cache.
  Reply execute(const Request& request);

 private:
  enum class State { free, busy, lost };
  struct Slot {
    std::unique_ptr<Client> client;
    State state = State::free;
  };
  Slot& acquire();
  /// Returns whether the worker is out of the pool.
  bool release(Slot& slot, bool lost);

  std::vector<Slot> slots_;
  std::size_t next_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
};

/// A worker on this machine for each of its GPUs.
std::vector<WorkerOptions> one_for_each_gpu();
/// A worker for each GPU of a Ray cluster or, if it has none, for each node.
std::vector<WorkerOptions> on_ray(const std::string& address);

}  // namespace trtdyno::worker
