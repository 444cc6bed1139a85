#include "worker/frames.hpp"

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/memory.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "worker/failure.hpp"

namespace trtdyno::worker {
namespace {

constexpr std::string_view kMark = "trtdyno-worker/";
constexpr std::string_view kVersion = "1";
constexpr std::int64_t kLargest = 1ULL << 40U;

[[noreturn]] void fail_damaged() {
  throw WorkerFailure(
      "the worker's stream is damaged; check that nothing else writes to it, and use no terminal");
}

std::size_t size_in(const std::string& word) {
  const std::int64_t size = to_integer(word).value_or(-1);
  if (size < 0 || size > kLargest) fail_damaged();
  return static_cast<std::size_t>(size);
}

std::string hash_of(const std::vector<Bytes>& parts) {
  std::vector<ByteView> views(parts.size());
  std::ranges::transform(parts, views.begin(), &Bytes::view);
  return content_hash(views);
}

bool starts_with_digit(const std::string& word) {
  return !word.empty() && word.front() >= '0' && word.front() <= '9';
}

}  // namespace

std::vector<Bytes> frame(Message message) {
  std::size_t total = 0;
  message.json["parts"] = Json::array();
  for (const Bytes& part : message.parts) {
    message.json["parts"].push_back(part.size());
    total += part.size();
  }
  message.json["hash"] = hash_of(message.parts);
  const std::string text = dump(message.json, -1);
  message.parts.insert(
      message.parts.begin(),
      Bytes::own(fmt::format("{}{} {} {}\n{}", kMark, kVersion, text.size(), total, text)));
  return std::move(message.parts);
}

/// A header is the mark and three numbers. A banner may hold the mark, or run into the header.
bool FrameReader::take_header(std::string_view line) {
  const std::size_t start = line.rfind(kMark);
  const Names words =
      start == std::string::npos ? Names() : split(line.substr(start + kMark.size()), " ");
  if (words.size() < 3 || !to_integer(words[0]) || !to_integer(words[1]) ||
      !starts_with_digit(words[2])) {
    // A message whose header was broken would otherwise be waited for.
    if (contains(line, R"({"kind":")") && contains(line, R"("parts":[)")) fail_damaged();
    stray_.append(line).push_back('\n');
    return false;
  }
  stray_ += line.substr(0, start);
  if (words.front() != kVersion)
    fail(
        "the other side speaks version {} of the worker protocol; install the same trtdyno on both",
        quote(words.front()));
  if (words.size() != 3) fail_damaged();
  json_size_ = size_in(words[1]);
  size_ = json_size_ + size_in(words[2]);
  require_memory(size_, [] { return "a worker's message"; });
  return true;
}

bool FrameReader::read_header() {
  std::size_t start = 0;
  bool found = false;
  for (std::size_t end = 0; !found && (end = buffer_.find('\n', start)) != std::string::npos;
       start = end + 1)
    found = take_header(std::string_view(buffer_).substr(start, end - start));
  buffer_.erase(0, start);
  return found;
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
  // Whatever came in between has shifted the parts, or the line break that ends the JSON.
  has_hashes_ = has_hashes_ || message.json.contains("hash");
  if (has_hashes_ &&
      (message.json["hash"] != hash_of(message.parts) || (*whole)[json_size_ - 1] != '\n'))
    fail_damaged();
  return message;
}

}  // namespace trtdyno::worker
