#pragma once

#include <string>

namespace trtdyno::tensorrt {

enum class Family { classic, rtx };

/// A release of TensorRT, and how releases differ in behaviour. How they differ in their API is in
/// native/compat.hpp, and reaches the rest of the code as a driver's Offer.
struct Release {
  Family family = Family::classic;
  int major = 0;
  int minor = 0;
  int patch = 0;

  /// From getInferLibVersion(), which gained a digit in release 10.
  static Release from_code(Family family, int code) {
    const int major_unit = code < 10000 ? 1000 : 10000;
    return {family, code / major_unit, code % major_unit / 100, code % 100};
  }

  bool rtx() const { return family == Family::rtx; }
  std::string backend() const { return rtx() ? "tensorrt-rtx" : "tensorrt"; }
  std::string product() const { return rtx() ? "TensorRT-RTX" : "TensorRT"; }
  std::string version() const {
    return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
  }
  std::string target() const { return backend() + "-" + version(); }
  std::string title() const { return product() + " " + version(); }

  std::string core_stem() const { return rtx() ? "libtensorrt_rtx.so" : "libnvinfer.so"; }
  std::string parser_file() const {
    return (rtx() ? "libtensorrt_onnxparser_rtx.so." : "libnvonnxparser.so.") +
           std::to_string(major);
  }
  /// Empty if the release has no stock plugins.
  std::string plugins_file() const {
    return rtx() ? "" : "libnvinfer_plugin.so." + std::to_string(major);
  }

  bool supported() const { return rtx() || major > 8 || (major == 8 && minor >= 5); }
  /// RTX builds portable engines, and compiles their kernels on the GPU when they are loaded.
  bool builds_without_gpu() const { return rtx(); }
  /// RTX takes a timing cache, but only looks for a GPU because of it.
  bool uses_timing_cache() const { return !rtx(); }

  /// RTX's parser refuses every operator that it does not know, whatever is registered.
  bool takes_custom_operators() const { return !rtx(); }
  /// With OBEY_PRECISION_CONSTRAINTS, 8.5 fails an assertion at a convolution that reads INT8 and
  /// writes floats, whatever is pinned. It builds with PREFER, and warns of what it does not obey.
  bool can_obey_pins(bool beside_qdq) const { return !beside_qdq || rtx() || major > 8; }
  bool dla_usable() const { return !rtx() && (major != 11 || minor >= 4); }

  /// Whether code compiled against the headers of `built_for` may call this release. TensorRT keeps
  /// its ABI through a major release; RTX has changed it between minor ones.
  bool runs_code_for(const Release& built_for) const {
    return family == built_for.family && major == built_for.major &&
           (rtx() ? minor == built_for.minor : minor >= built_for.minor);
  }
};

}  // namespace trtdyno::tensorrt
