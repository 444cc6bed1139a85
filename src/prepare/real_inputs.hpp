#pragma once

#include "core/reporter.hpp"
#include "core/signature.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::prepare {

inline constexpr std::size_t kUsualSamplesToTime = 64;

struct RealInputs {
  /// With tensors in the place of a set and of images.
  Options options;
  std::optional<Preprocessing> preprocessing;
};

/// Whether the inputs name a set or an image, which only read_real_inputs() reads.
bool has_sets_to_read(const InputOptions& inputs);

RealInputs read_real_inputs(const Model& model, const Signature& signature, Options options,
                            const Reporter& reporter);

}  // namespace trtdyno::prepare
