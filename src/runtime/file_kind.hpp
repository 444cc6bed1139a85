#pragma once

#include <string_view>

#include "core/files.hpp"

namespace trtdyno::runtime {

/// What a file holds, as far as its first bytes tell.
enum class FileKind {
  text,    ///< Any other text, such as a table or a log. An empty file too.
  result,  ///< What --json writes.
  record,  ///< A calibration or a journal.
  manifest,
  tensors,  ///< NumPy's formats.
  onnx,
  network,  ///< The view that --export-network writes, which is ONNX in form.
  engine,
  binary,  ///< Anything else, such as weights or an image.
};

/// `text` for a file that does not exist.
FileKind kind_of_file(const fs::path& path);

/// Whether a file of the kind `written` may take the place of what is at `path`, which is `found`.
/// A slip such as `--json *.onnx` is told from a second run by this alone.
bool may_replace(FileKind written, const fs::path& path, FileKind found);

/// "an ONNX model".
std::string_view describe(FileKind kind);

}  // namespace trtdyno::runtime
