#pragma once

#include <condition_variable>

#include "worker/client.hpp"

namespace trtdyno::worker {

/// Workers that several threads share, each doing one thing at a time.
class Pool {
 public:
  explicit Pool(const std::vector<WorkerOptions>& workers, const Names& variables = {});
  std::size_t size() const { return slots_.size(); }

  /// Calls `work` with a worker to itself, once one is free.
  ///
  /// If that worker is lost, it is retired and the work starts again on another, or on the last one
  /// once more. Work that fails goes to the others too, until it has failed on two and the second
  /// is known to be sound. A worker that keeps failing at what others can do is retired.
  void with_worker(const Reporter& reporter, const std::function<void(Executor&)>& work);
  /// The same for one request. Among several workers, each model of GPU has its own timing cache.
  Reply execute(const Request& request);

 private:
  struct Slot {
    std::unique_ptr<Client> client;
    bool busy = false;
    bool retired = false;
    bool last_succeeded = false;
    /// Its failures since its last success, at work that another worker then did.
    int faults = 0;
  };
  struct Failure {
    Slot* slot;
    std::string cause;
  };

  /// Null if every worker that is left has `failed`.
  Slot* acquire(const std::vector<Failure>& failed);
  /// Returns whether its work before this succeeded.
  bool release(Slot& slot, bool succeeded);
  /// Returns false for the last worker, which stays.
  bool retire(Slot& slot, const std::string& cause, const Reporter& reporter);
  void blame(const Failure& failure, const Reporter& reporter);

  std::vector<Slot> slots_;
  std::size_t next_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
};

/// A worker on this machine for each of its GPUs.
std::vector<WorkerOptions> one_for_each_gpu();
/// A worker for each GPU of a Ray cluster or, if it has none, for each node.
std::vector<WorkerOptions> on_ray(const std::string& address, std::optional<Seconds> timeout);

}  // namespace trtdyno::worker
