#pragma once

#include <array>
#include <string_view>

namespace trtdyno::backends {

/// What is known of a backend without opening it, as for a stored result. An open one tells the
/// rest in its runtime::Capabilities.
struct Kind {
  std::string_view name;
  /// The command or step that installs it.
  std::string_view how_to_get;
  bool gpu = true;
  bool builds_plans = false;
};

/// Best first, as "auto" tries them.
inline constexpr std::array<Kind, 4> kKinds{{
    {"tensorrt", "pip install tensorrt (JetPack and NVIDIA's SDK have it too)", true, true},
    {"tensorrt-rtx", "pip install tensorrt-rtx", true, true},
    {"ort-cuda", "pip install 'onnxruntime-gpu[cuda,cudnn]'", true, false},
    {"ort-cpu", "pip install onnxruntime", false, false},
}};

/// Null for "auto", for "trtexec", which is a program, and for a later release's backend.
inline const Kind* find_kind(std::string_view name) {
  for (const Kind& kind : kKinds) {
    if (kind.name == name) return &kind;
  }
  return nullptr;
}

inline bool runs_on_cpu(std::string_view name) {
  const Kind* const kind = find_kind(name);
  return kind != nullptr && !kind->gpu;
}

}  // namespace trtdyno::backends
