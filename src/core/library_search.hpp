#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/shared_library.hpp"
#include "core/text.hpp"
#include "trtdyno/error.hpp"

namespace trtdyno {

/// Where a vendor's library may be.
struct LibraryQuery {
  std::string title;      ///< Such as "TensorRT".
  const char* variable;   ///< Names the file or its folder in the environment.
  fs::path given;         ///< The same from an option, which wins.
  std::string stem;       ///< The file's name up to and with ".so".
  Names system_names;     ///< For the system's search, best first.
  Names python_folders;   ///< Where wheels put it, under a folder of Python's path.
  bool embedded = false;  ///< A copy in module_folder() is the last resort.
};

/// No file was there at all, as opposed to one that is there and does not work.
class LibraryAbsent : public BackendError {
 public:
  using BackendError::BackendError;
};

/// Opens the first library that `check` accepts: the explicit one if there is any, or else from
/// the active Python environment, the system or the embedded copy.
/// `check` throws BackendError to pass a library over.
SharedLibrary find_library(const LibraryQuery& query,
                           const std::function<void(const SharedLibrary&)>& check);

/// The path from the option or the variable; empty if neither is set.
fs::path explicit_library(const LibraryQuery& query);

/// The file in `folder` whose name is `stem` or `stem` and a version; the highest if several.
std::optional<fs::path> library_in(const fs::path& folder, const std::string& stem);

/// The interpreter of the active virtual or conda environment, or else the one on PATH.
std::string active_python();
/// The folders on the active Python's import path; none without a Python.
const std::vector<fs::path>& python_path();
/// Sets what python_path() returns, for a process that is itself Python.
void set_python_path(std::vector<fs::path> folders);

}  // namespace trtdyno
