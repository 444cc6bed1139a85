// Preloaded, it kills the process just before the rename or removal that KILL_AT counts.
#include <dlfcn.h>

#include <csignal>
#include <cstdlib>
#include <string>

namespace {

template <class... Arguments>
int call_unless_killed(const char* name, Arguments... arguments) {
  static int left = std::stoi(std::getenv("KILL_AT"));
  if (--left == 0) (void)std::raise(SIGKILL);
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int rename(const char* from, const char* to) noexcept {
  return call_unless_killed("rename", from, to);
}

extern "C" int unlink(const char* path) noexcept { return call_unless_killed("unlink", path); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
