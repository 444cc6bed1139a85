#include "runtime/file_kind.hpp"

#include <array>
#include <fstream>

#include "core/text.hpp"
#include "runtime/plan_header.hpp"

namespace trtdyno::runtime {
namespace {

constexpr std::streamsize kHeadSize = 4096;

std::string head_of(const fs::path& path) {
  std::string head(kHeadSize, '\0');
  std::ifstream file(path, std::ios::binary);
  head.resize(static_cast<std::size_t>(file.read(head.data(), kHeadSize).gcount()));
  return head;
}

FileKind kind_of_text(std::string_view head) {
  if (head.find('{') > 3) return FileKind::text;
  if (contains(head, "\"trtdyno-manifest\"")) return FileKind::manifest;
  if (contains(head, "\"trtdyno-calibration\"") || contains(head, "\"trtdyno-journal\""))
    return FileKind::record;
  return contains(head, "\"format\":") && contains(head, "\"command\":") ? FileKind::result
                                                                         : FileKind::text;
}

FileKind kind_of_binary(std::string_view head, const fs::path& path) {
  const bool prefixed = head.size() > 6 && head[3] == '\0' && head[4] == '{';
  if (prefixed || read_plan_header(as_bytes(head))) return FileKind::engine;
  if (head.starts_with("\x93NUMPY") || head.starts_with("PK")) return FileKind::tensors;
  // A ModelProto starts with its ir_version, which is field 1, and then its producer_name.
  if (head.size() > 2 && head[0] == '\x08' &&
      contains("\x12\x1a\x22\x28\x32\x3a\x42", head.substr(2, 1)))
    return head.substr(2).starts_with("\x12\x07trtdyno") ? FileKind::network : FileKind::onnx;
  return lowercase(path.extension().string()) == ".onnx" ? FileKind::onnx : FileKind::binary;
}

}  // namespace

FileKind kind_of_file(const fs::path& path) {
  const std::string head = head_of(path);
  const bool binary = std::ranges::any_of(head, [](unsigned char byte) { return byte < '\t'; });
  return binary ? kind_of_binary(head, path) : kind_of_text(head);
}

bool may_replace(FileKind written, const fs::path& path, FileKind found) {
  if (found == written || written == FileKind::binary) return true;
  std::error_code absent;
  // The user did not name a manifest's file, so it takes the place of nothing of theirs.
  if (written == FileKind::manifest) return fs::is_empty(path, absent) || absent;
  if (found == FileKind::text) return true;
  if (written == FileKind::onnx) return found == FileKind::network;
  // A later TensorRT may start its plans otherwise, and on a CPU our trtexec saves ONNX as one.
  return written == FileKind::engine && (found == FileKind::binary || found == FileKind::onnx) &&
         holds(Names{".engine", ".plan", ".trt"}, lowercase(path.extension().string()));
}

std::string_view describe(FileKind kind) {
  constexpr std::array kNames{"another file", "a saved result",    "a calibration or a journal",
                              "a manifest",   "a file of arrays",  "an ONNX model",
                              "an ONNX file", "a TensorRT engine", "a binary file"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace trtdyno::runtime
