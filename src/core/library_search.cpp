#include "core/library_search.hpp"

#include <cstring>
#include <mutex>

#include "core/fail.hpp"
#include "core/process.hpp"

namespace trtdyno {
namespace {

using namespace std::chrono_literals;

// Run with -c, Python puts the current folder first. No library is taken from there.
constexpr const char* kPrintPath = "import sys; print(*sys.path[1:], sep='\\n')";

std::vector<fs::path> ask_python() {
  std::vector<fs::path> folders;
  try {
    ChildProcess python({active_python(), "-c", kPrintPath});
    while (const auto line = python.read_line(10s)) {
      if (line->starts_with('/')) folders.emplace_back(*line);
    }
  } catch (const BackendError&) {
    return {};
  }
  return folders;
}

struct PythonPath {
  std::once_flag known;
  std::vector<fs::path> folders;
};

PythonPath& python_path_state() {
  static PythonPath state;
  return state;
}

fs::path explicit_file(const LibraryQuery& query, const fs::path& given) {
  const std::string origin = query.given.empty() ? query.variable : "--library";
  if (!path_exists(given)) fail("{} names {}, which does not exist", origin, quote(given.string()));
  if (!is_folder(given)) return fs::absolute(given);
  for (const fs::path& folder : {given, given / "lib"}) {
    if (const auto file = library_in(folder, query.stem)) return fs::absolute(*file);
  }
  fail("{} names {}, which holds no {}", origin, quote(given.string()), query.stem);
}

std::vector<fs::path> candidates(const LibraryQuery& query) {
  if (const fs::path given = explicit_library(query); !given.empty()) {
    return {explicit_file(query, given)};
  }
  std::vector<fs::path> files;
  const auto look_in = [&](const fs::path& folder) {
    if (const auto file = library_in(folder, query.stem)) files.push_back(*file);
  };
  for (const std::string& folder : query.python_folders) {
    for (const fs::path& root : python_path()) look_in(root / folder);
  }
  if (const std::string conda = environment("CONDA_PREFIX");
      !conda.empty() && !query.python_folders.empty()) {
    look_in(fs::path(conda) / "lib");
  }
  files.insert(files.end(), query.system_names.begin(), query.system_names.end());
  if (query.embedded) look_in(module_folder());
  return files;
}

/// The loader's message starts with the name asked for only if that file itself is missing.
bool means_absent(const fs::path& file, std::string_view message) {
  return !file.has_parent_path() && message.starts_with(file.string() + ": cannot open");
}

}  // namespace

fs::path explicit_library(const LibraryQuery& query) {
  return query.given.empty() ? fs::path(environment(query.variable)) : query.given;
}

std::optional<fs::path> library_in(const fs::path& folder, const std::string& stem) {
  std::optional<fs::path> best;
  for (const fs::path& file : list_folder(folder)) {
    const std::string name = file.filename();
    if (name != stem && !name.starts_with(stem + ".")) continue;
    if (!best || ::strverscmp(file.c_str(), best->c_str()) > 0) best = file;
  }
  return best;
}

SharedLibrary find_library(const LibraryQuery& query,
                           const std::function<void(const SharedLibrary&)>& check) {
  Names problems;
  for (const fs::path& file : candidates(query)) {
    try {
      const SharedLibrary library(file);
      check(library);
      return library;
    } catch (const BackendError& error) {
      if (!means_absent(file, error.what()) && !holds(problems, error.what())) {
        problems.emplace_back(error.what());
      }
    }
  }
  if (problems.empty()) throw LibraryAbsent(fmt::format("{} was not found", query.title));
  fail("{}", join(problems, "; "));
}

std::string active_python() {
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const std::string root = environment(variable);
    if (!root.empty() && path_exists(root + "/bin/python3")) return root + "/bin/python3";
  }
  return "python3";
}

const std::vector<fs::path>& python_path() {
  PythonPath& state = python_path_state();
  std::call_once(state.known, [&] { state.folders = ask_python(); });
  return state.folders;
}

void set_python_path(std::vector<fs::path> folders) {
  PythonPath& state = python_path_state();
  std::call_once(state.known, [&] { state.folders = std::move(folders); });
}

}  // namespace trtdyno
