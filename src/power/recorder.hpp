#pragma once

#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace trtdyno::power {

/// Collects items on a thread of its own, so that slow sensors never hold up an inference.
template <class Item>
class Recorder {
 public:
  struct Recording {
    std::vector<Item> items;
    /// What `next` threw, which ended the recording; empty if nothing.
    std::string failure;
  };

  /// `next` waits briefly, and returns an item if one is due.
  explicit Recorder(std::function<std::optional<Item>()> next)
      : thread_(
            [this, next = std::move(next)](const std::stop_token& stop) { record(next, stop); }) {}

  Recording stop() {
    thread_ = {};
    return std::move(recording_);
  }

 private:
  void record(const std::function<std::optional<Item>()>& next, const std::stop_token& stop) {
    try {
      do {
        if (std::optional<Item> item = next()) recording_.items.push_back(std::move(*item));
      } while (!stop.stop_requested());
    } catch (const std::exception& error) {
      recording_.failure = error.what();
    }
  }

  Recording recording_;
  std::jthread thread_;
};

}  // namespace trtdyno::power
