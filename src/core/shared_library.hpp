#pragma once

#include <string>

#include "core/files.hpp"

namespace trtdyno {

/// A library opened at run time. It is never closed, since vendors' libraries leave threads and
/// exit handlers behind.
class SharedLibrary {
 public:
  enum class Scope { local, global };

  /// Opens a path, or a bare name by the system's search. Throws BackendError with the reason.
  explicit SharedLibrary(const fs::path& file, Scope scope = Scope::local);

  /// Null if the library lacks the symbol.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

  /// Throws BackendError if the library lacks the symbol.
  template <class Function>
  Function* get(const char* name) const {
    auto* const function = find<Function>(name);
    if (function == nullptr) fail_missing(name);
    return function;
  }

  /// The file that was opened.
  fs::path path() const;

 private:
  void* address_of(const char* name) const;
  [[noreturn]] void fail_missing(const char* name) const;

  void* handle_;
};

/// The program or the library that this code is part of.
fs::path own_file();
/// The folder of trtdyno's own loadable parts.
fs::path module_folder();

}  // namespace trtdyno
