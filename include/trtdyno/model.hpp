#pragma once

#include <cstddef>
#include <filesystem>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trtdyno/export.hpp"

namespace trtdyno {

namespace detail {
struct Access;
struct ModelData;
}  // namespace detail

struct SaveOptions {
  /// A JSON object to put before the plan, as Ultralytics does. Empty writes a plain plan.
  std::string ultralytics_metadata;
};

/// An ONNX model or a serialised TensorRT engine (a plan), told apart by content.
/// Immutable and cheap to copy.
class TRTDYNO_API Model {
 public:
  /// Reads the file, which may then change. External weights are read when they are needed, and it
  /// is an InputError if they have changed by then.
  static Model from_file(const std::filesystem::path& path);
  /// `weights_folder` is where an ONNX model's external weights are, if it has any.
  static Model from_bytes(std::vector<std::byte> bytes,
                          const std::filesystem::path& weights_folder = {});
  static Model from_stream(std::istream& stream, const std::filesystem::path& weights_folder = {});

  bool is_engine() const;
  /// The ONNX file or the plain plan, without a copy. Valid while any copy of the Model lives.
  std::span<const std::byte> bytes() const;

  /// Writes atomically. An engine of known origin gets a manifest at `path` + ".json", and an ONNX
  /// model's external weights go to `path` + ".data".
  void save(const std::filesystem::path& path, const SaveOptions& options = {}) const;
  /// Writes an engine to a stream, with no manifest.
  void write(std::ostream& stream, const SaveOptions& options = {}) const;

 private:
  friend struct detail::Access;
  explicit Model(std::shared_ptr<const detail::ModelData> data) : data_(std::move(data)) {}
  std::shared_ptr<const detail::ModelData> data_;
};

}  // namespace trtdyno
