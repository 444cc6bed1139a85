#include "core/scratch_folder.hpp"

#include "core/text.hpp"

namespace trtdyno {

fs::path ScratchFolder::make_in(const fs::path& parent) {
  fs::path root = parent.empty() ? fs::path(environment("TMPDIR")) : parent;
  if (root.empty()) root = "/tmp";
  std::string name = root / "trtdyno-XXXXXX";
  if (::mkdtemp(name.data()) != nullptr) return name;
  const std::string cause = last_system_error();
  fail("cannot make a temporary folder in {} ({}); {}", quote(root.string()), cause,
       parent.empty() ? "set TMPDIR" : "name another folder");
}

}  // namespace trtdyno
