#pragma once

#include <optional>
#include <string>

#include "core/bytes.hpp"

namespace trtdyno::runtime {

/// What the first bytes of a TensorRT plan say. NVIDIA does not document them, so they serve to
/// recognise a plan and to explain a failure, and the runtime has the last word.
struct PlanHeader {
  bool rtx = false;
  /// The release that built it, such as "10.3.0"; empty in plans before 8.6.
  std::string version;
  /// The plan has at least this many bytes.
  std::uint64_t least_size = 0;
};

std::optional<PlanHeader> read_plan_header(ByteView bytes);

/// Ultralytics writes a 4-byte length and that much JSON before the plan.
/// Returns the JSON, if `file` is such a file.
std::optional<std::string_view> ultralytics_prefix(ByteView file);
std::string make_ultralytics_prefix(std::string_view json);

}  // namespace trtdyno::runtime
