#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trtdyno {

using ByteView = std::span<const std::byte>;

inline ByteView as_bytes(std::string_view text) { return std::as_bytes(std::span(text)); }

inline std::string_view as_text(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The little-endian integer at `offset`, which the caller has checked to lie inside `bytes`.
template <class Integer>
Integer read_integer(ByteView bytes, std::size_t offset) {
  Integer value{};
  std::memcpy(&value, bytes.subspan(offset, sizeof value).data(), sizeof value);
  return value;
}

using ByteSink = std::function<void(ByteView)>;
/// Hands over its bytes piece by piece, so that they need never all be in memory.
using ByteSource = std::function<void(const ByteSink&)>;

inline ByteSource source_of(std::vector<ByteView> parts) {
  return [parts = std::move(parts)](const ByteSink& sink) {
    for (const ByteView part : parts) sink(part);
  };
}

/// Immutable bytes that keep their owner alive: a mapping, a vendor's buffer or a container.
class Bytes {
 public:
  Bytes() = default;
  Bytes(ByteView view, std::shared_ptr<const void> owner) : view_(view), owner_(std::move(owner)) {}

  /// Takes over a string or a vector.
  template <class Container>
  static Bytes own(Container container) {
    auto owner = std::make_shared<const Container>(std::move(container));
    return {std::as_bytes(std::span(*owner)), owner};
  }

  ByteView view() const { return view_; }
  std::string_view text() const { return as_text(view_); }
  std::size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }
  Bytes from(std::size_t offset) const { return {view_.subspan(offset), owner_}; }

 private:
  ByteView view_;
  std::shared_ptr<const void> owner_;
};

/// GCC's std::ranges::copy takes a span's bytes one at a time.
inline void copy_bytes(ByteView from, std::byte* to) { std::copy_n(from.data(), from.size(), to); }

}  // namespace trtdyno
