#pragma once

#include "core/bytes.hpp"
#include "core/json.hpp"

// How the worker protocol's messages lie in a stream. See docs/formats.md.
namespace trtdyno::worker {

struct Message {
  Json json;
  /// The JSON refers to these by their places.
  std::vector<Bytes> parts;
};

/// To be written one after another.
std::vector<Bytes> frame(Message message);

class FrameReader {
 public:
  void feed(std::string_view bytes) { buffer_ += bytes; }
  /// The next whole message. Throws BackendError if the stream is damaged or of another version.
  std::optional<Message> next();
  /// What stood between messages, such as a login's banner.
  std::string take_stray() { return std::exchange(stray_, {}); }

 private:
  bool read_header();

  std::string buffer_;
  std::string stray_;
  bool in_message_ = false;
  std::size_t json_size_ = 0;
  std::size_t size_ = 0;
};

}  // namespace trtdyno::worker
