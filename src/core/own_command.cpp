#include "core/own_command.hpp"

#include "core/library_search.hpp"

namespace trtdyno {
namespace {

Names& python_runner() {
  static Names runner;
  return runner;
}

}  // namespace

Names own_command() {
  if (!python_runner().empty()) return python_command("trtdyno");
  const fs::path program = (own_file().parent_path() / "../bin/trtdyno").lexically_normal();
  if (own_file().filename() == "trtdyno") return {own_file()};
  return {path_exists(program) ? program : "trtdyno"};
}

Names python_command(const std::string& module) {
  Names command = python_runner().empty() ? Names{active_python(), "-m"} : python_runner();
  command.push_back(module);
  return command;
}

void set_python_runner(Names runner) { python_runner() = std::move(runner); }

}  // namespace trtdyno
