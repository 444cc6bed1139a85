#include "worker/frames.hpp"

#include "core/fail.hpp"
#include "core/memory.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace trtdyno::worker {
namespace {

constexpr std::string_view kMark = "trtdyno-worker/";
constexpr std::string_view kVersion = "1";
constexpr std::size_t kLongestHeader = 100;
constexpr std::int64_t kLargest = 1ULL << 40U;

[[noreturn]] void fail_damaged() {
  fail("the worker's stream is damaged; check that nothing else writes to it, and use no terminal");
}

std::size_t size_in(const std::string& word) {
  const std::int64_t size = to_integer(word).value_or(-1);
  if (size < 0 || size > kLargest) fail_damaged();
  return static_cast<std::size_t>(size);
}

}  // namespace

std::vector<Bytes> frame(Message message) {
  std::size_t total = 0;
  message.json["parts"] = Json::array();
  for (const Bytes& part : message.parts) {
    message.json["parts"].push_back(part.size());
    total += part.size();
  }
  const std::string text = dump(message.json, -1);
  message.parts.insert(
      message.parts.begin(),
      Bytes::own(fmt::format("{}{} {} {}\n{}", kMark, kVersion, text.size(), total, text)));
  return std::move(message.parts);
}

bool FrameReader::read_header() {
  const std::size_t start = buffer_.find(kMark);
  const std::size_t skipped = start == std::string::npos ? buffer_.rfind('\n') + 1 : start;
  stray_ += buffer_.substr(0, skipped);
  buffer_.erase(0, skipped);
  const std::size_t end = buffer_.find('\n');

  if (start == std::string::npos || (end == std::string::npos && buffer_.size() < kLongestHeader))
    return false;
  const Names words =
      split(buffer_.substr(kMark.size(), std::min(end, kLongestHeader) - kMark.size()), " ");
  if (words.front() != kVersion)
    fail(
        "the other side speaks version {} of the worker protocol; install the same trtdyno on both",
        quote(words.front()));
  if (words.size() != 3 || end > kLongestHeader) fail_damaged();
  json_size_ = size_in(words[1]);
  size_ = json_size_ + size_in(words[2]);
  require_memory(size_, [] { return "a worker's message"; });
  buffer_.erase(0, end + 1);
  return true;
}

std::optional<Message> FrameReader::next() {
  in_message_ = in_message_ || read_header();
  if (!in_message_ || buffer_.size() < size_) return std::nullopt;
  in_message_ = false;
  const auto whole =
      std::make_shared<const std::string>(std::exchange(buffer_, buffer_.substr(size_)));
  Message message{try_parse_json(std::string_view(*whole).substr(0, json_size_))};
  if (!message.json.is_object() || !message.json["parts"].is_array()) fail_damaged();
  ByteView rest = as_bytes(*whole).subspan(json_size_, size_ - json_size_);
  for (const Json& size : message.json["parts"]) {
    if (!size.is_number_unsigned() || size > rest.size()) fail_damaged();
    message.parts.emplace_back(rest.first(size), whole);
    rest = rest.subspan(size);
  }
  return message;
}

}  // namespace trtdyno::worker
