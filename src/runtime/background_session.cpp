#include "runtime/background_session.hpp"

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

namespace trtdyno::runtime {
namespace {

class BackgroundSession final : public Session {
 public:
  explicit BackgroundSession(std::unique_ptr<Session> session) : session_(std::move(session)) {}
  BackgroundSession(const BackgroundSession&) = delete;
  BackgroundSession& operator=(const BackgroundSession&) = delete;
  ~BackgroundSession() override {
    if (pending_.valid()) pending_.wait();
    hand_over({});
  }

  void submit() override {
    Task task([this] {
      session_->submit();
      return session_->collect();
    });
    pending_ = task.get_future();
    hand_over(std::move(task));
  }

  Timestamps collect() override { return pending_.get(); }
  bool finished() override { return pending_.wait_for(Nanos{}) == std::future_status::ready; }
  void set_inputs(const TensorMap& inputs) override { session_->set_inputs(inputs); }
  TensorMap outputs() override { return session_->outputs(); }
  std::vector<LayerSamples> layer_times() override { return session_->layer_times(); }

 private:
  using Task = std::packaged_task<Timestamps()>;

  /// An empty task ends the thread.
  void hand_over(Task task) {
    const std::scoped_lock lock(mutex_);
    task_ = std::move(task);
    handed_over_.notify_one();
  }

  Task take() {
    std::unique_lock lock(mutex_);
    handed_over_.wait(lock, [&] { return task_.has_value(); });
    return std::exchange(task_, std::nullopt).value_or(Task());
  }

  std::unique_ptr<Session> session_;
  std::future<Timestamps> pending_;
  std::mutex mutex_;
  std::condition_variable handed_over_;
  std::optional<Task> task_;
  std::jthread thread_{[this] {
    for (Task task; (task = take()).valid();) task();
  }};
};

}  // namespace

std::unique_ptr<Session> in_background(std::unique_ptr<Session> session) {
  return std::make_unique<BackgroundSession>(std::move(session));
}

}  // namespace trtdyno::runtime
