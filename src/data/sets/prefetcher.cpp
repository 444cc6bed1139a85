#include "data/sets/prefetcher.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace trtdyno::data {
namespace {

class Prefetcher final : public SampleStream {
 public:
  Prefetcher(std::vector<SampleMaker> makers, std::size_t count, std::size_t depth)
      : count_(count), slots_(depth) {
    for (SampleMaker& maker : makers)
      workers_.emplace_back(
          [this, make = std::move(maker)](const std::stop_token& stop) { work(make, stop); });
  }

  const Sample* next() override {
    std::unique_lock lock(mutex_);
    released_ = taken_;
    has_room_.notify_one();
    if (taken_ == count_) return nullptr;
    Slot& slot = slots_[taken_++ % slots_.size()];
    has_sample_.wait(lock, [&] { return slot.ready; });
    slot.ready = false;
    if (slot.failure) std::rethrow_exception(slot.failure);
    return &slot.sample;
  }

 private:
  struct Slot {
    Sample sample;
    std::exception_ptr failure;
    bool ready = false;
  };

  void work(const SampleMaker& make, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_room_.wait(lock, stop, [&] { return started_ < released_ + slots_.size(); }) &&
           started_ < count_ && !stop.stop_requested()) {
      const std::size_t position = started_++;
      Slot& slot = slots_[position % slots_.size()];
      lock.unlock();
      try {
        make(position, slot.sample);
      } catch (...) {
        slot.failure = std::current_exception();
      }
      lock.lock();
      slot.ready = true;
      has_sample_.notify_one();
    }
  }

  std::size_t count_;
  std::vector<Slot> slots_;
  std::size_t started_ = 0;
  std::size_t taken_ = 0;
  std::size_t released_ = 0;
  std::mutex mutex_;
  std::condition_variable_any has_room_;
  std::condition_variable has_sample_;
  std::vector<std::jthread> workers_;
};

}  // namespace

std::unique_ptr<SampleStream> prefetch(std::vector<SampleMaker> makers, std::size_t count,
                                       std::size_t depth) {
  return std::make_unique<Prefetcher>(std::move(makers), count, depth);
}

}  // namespace trtdyno::data
