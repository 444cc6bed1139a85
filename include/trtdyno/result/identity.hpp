#pragma once

#include <optional>
#include <string>

namespace trtdyno {

struct ModelIdentity {
  std::string path;  ///< Empty for a model given as bytes.
  std::string hash;  ///< Of the content, external weights included.
};

struct BackendIdentity {
  std::string name;
  std::string version;
  std::string driver;   ///< "native" or "python", for TensorRT.
  std::string library;  ///< The file that was loaded.
  std::string device;   ///< The GPU's or the CPU's name.
  std::optional<int> threads;
};

}  // namespace trtdyno
