#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "core/signature.hpp"
#include "runtime/session.hpp"

namespace trtdyno::runtime {

/// A layer of a built engine.
struct EngineLayer {
  std::string name;
  std::string type;       ///< Empty, like the rest, if the engine kept no details.
  std::string precision;  ///< The type of its data operands, such as "float16".
  Names output_formats;
  Names onnx_nodes;
};

/// What `inspect` shows beyond the signature.
struct EngineDetails {
  std::vector<Profile> profiles;
  std::map<std::string, std::string> formats;  ///< By tensor name, where not linear.
  std::uint64_t activation_bytes = 0;
  std::vector<EngineLayer> layers;
  std::string inspector_json;
  Names refittable_weights;
};

/// A model that is ready to run on one backend and device. Immutable.
class Engine {
 public:
  virtual ~Engine() = default;

  /// With the ranges of the profile in use.
  virtual const Signature& signature() const = 0;
  /// The session keeps the engine alive.
  virtual std::unique_ptr<Session> open(const SessionOptions& options) const = 0;

  /// Both reject, unless the backend builds plans.
  virtual Bytes serialize() const;
  virtual EngineDetails details() const;
};

}  // namespace trtdyno::runtime
