#include "runtime/plan_header.hpp"

#include <fmt/format.h>

namespace trtdyno::runtime {
namespace {

constexpr std::size_t kSizeOffset = 16;
constexpr std::size_t kVersionOffset = 24;
constexpr std::size_t kHeaderSize = 32;
constexpr std::size_t kLengthSize = sizeof(std::uint32_t);

}  // namespace

std::optional<PlanHeader> read_plan_header(ByteView bytes) {
  const std::string_view magic = as_text(bytes).substr(0, 4);
  // In turn: TensorRT up to 8.5, later TensorRT, and TensorRT-RTX.
  if (magic != "ptrt" && magic != "ftrt" && magic != "vtrt") return std::nullopt;
  PlanHeader header{.rtx = magic == "vtrt", .least_size = kHeaderSize};
  if (bytes.size() < kHeaderSize) return header;
  // The size is trusted only in the layouts that have been seen in real plans.
  if (magic != "ftrt") header.least_size = read_integer<std::uint64_t>(bytes, kSizeOffset);
  const auto part = [&](std::size_t index) {
    return std::to_integer<int>(bytes[kVersionOffset + index]);
  };
  if (header.rtx || (magic == "ftrt" && part(0) >= 8 && part(0) < 32)) {
    header.version = fmt::format("{}.{}.{}", part(0), part(1), part(2));
  }
  return header;
}

std::optional<std::string_view> ultralytics_prefix(ByteView file) {
  if (file.size() <= kLengthSize || file[kLengthSize] != std::byte{'{'}) return std::nullopt;
  const std::size_t length = read_integer<std::uint32_t>(file, 0);
  if (length > file.size() - kLengthSize || !read_plan_header(file.subspan(kLengthSize + length))) {
    return std::nullopt;
  }
  return as_text(file.subspan(kLengthSize, length));
}

std::string make_ultralytics_prefix(std::string_view json) {
  const auto length = static_cast<std::uint32_t>(json.size());
  return std::string(as_text(std::as_bytes(std::span(&length, 1)))).append(json);
}

}  // namespace trtdyno::runtime
