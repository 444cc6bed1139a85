#pragma once

#include "runtime/file_uses.hpp"

namespace trtdyno::tuning {

/// Reserves `folder` and every file that a search may write there.
inline void reserve_output_files(const fs::path& folder, runtime::FileUses& files) {
  if (folder.empty()) return;
  if (!is_folder(folder)) files.reserves(folder, "the search's folder");
  for (const std::string name :
       {"best.onnx", "best.onnx.data", "best.engine", "best.engine.json", "tune.json", "front.csv",
        "report.html", "journal.json", "journal.lock", "int8-ranges.json", "fp8-ranges.json"})
    files.reserves(folder / name, "the search's " + name);
}

}  // namespace trtdyno::tuning
