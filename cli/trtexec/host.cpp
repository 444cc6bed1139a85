#include "trtexec/host.hpp"

#include "trtdyno/error.hpp"

namespace trtdyno::cli::trtexec {

Host Host::find() {
  std::string wanted = environment("TRTDYNO_BACKEND");
  // Another trtdyno has started this one as its trtexec.
  if (wanted == "auto" || wanted == "trtexec") wanted.clear();
  for (const auto family : {tensorrt::Family::classic, tensorrt::Family::rtx}) {
    const std::string name = tensorrt::Release{family}.backend();
    try {
      if (wanted.empty() || wanted == name)
        return {name, &tensorrt::find_installation(family, "", {})};
    } catch (const BackendError&) {  // NOLINT(bugprone-empty-catch): opening the backend says why
    }
  }
  return {wanted.empty() ? "tensorrt" : wanted};
}

}  // namespace trtdyno::cli::trtexec
