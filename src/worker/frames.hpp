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
  /// The next whole message. Throws WorkerFailure if it does not match its hash or is otherwise
  /// damaged, and BackendError if it is of another version.
  std::optional<Message> next();
  /// What stood between messages, such as a login's banner.
  std::string take_stray() { return std::exchange(stray_, {}); }

 private:
  bool read_header();
  bool take_header(std::string_view line);

  std::string buffer_;
  std::string stray_;
  bool in_message_ = false;
  /// The first release sends none.
  bool has_hashes_ = false;
  std::size_t json_size_ = 0;
  std::size_t size_ = 0;
};

}  // namespace trtdyno::worker
