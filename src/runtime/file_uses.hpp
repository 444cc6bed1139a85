#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/file_kind.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::runtime {

/// Every file that a command or a call reads and writes, gathered before any is opened to write.
///
/// A `role` is for messages: an option such as "--json", or words such as "the model". An empty
/// path is no file.
class FileUses {
 public:
  void reads(const fs::path& path, const std::string& role);
  /// With its external weights or its manifest, and any configuration beside it.
  void reads(const Model& model);
  /// All that the options name, the caches that they keep up to date included.
  void uses(const Options& options);

  void writes(const fs::path& path, const std::string& role, FileKind kind);
  /// As Model::save() does, with the manifest of an engine or the weights of an ONNX model.
  void saves_model(const fs::path& path, const std::string& role, FileKind kind);
  /// A path that its writer checks itself, such as one in a folder that is yet to be made.
  void reserves(const fs::path& path, const std::string& role);

  bool writes_any() const { return !outputs_.empty(); }

  /// Rejects an output that is also an input or another output, that cannot be written, or that
  /// would replace a file of another kind. Changes nothing.
  void check() const;

 private:
  struct Output {
    fs::path path;
    std::string role;
    /// Absent for a reserved path.
    std::optional<FileKind> kind;
  };
  void check_is_unshared(const Output& output) const;

  std::map<fs::path, std::string> inputs_;
  std::vector<Output> outputs_;
  std::map<fs::path, FileKind> models_;
};

}  // namespace trtdyno::runtime
