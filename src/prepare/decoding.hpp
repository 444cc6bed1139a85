// Real inputs for a decoder, whose caches only the model itself can fill.
#pragma once

#include <vector>

#include "core/reporter.hpp"
#include "core/signature.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::prepare {

/// At most `count` batches of prompts: the given input_ids, or the tokens of `set` end to end, or
/// else generated ones. `option` gave the set.
std::vector<Tensor> read_prompts(const Model& model, const Signature& signature,
                                 const Options& options, const std::string& set,
                                 std::string_view option, std::size_t count,
                                 const Reporter& reporter);

/// The whole inputs of at most `count` steps of greedy decoding, for which the model runs on the
/// CPU. Each prompt gives its first step and a few later ones.
std::vector<TensorMap> decoder_steps(const Model& model, const Options& options,
                                     const std::string& set, std::string_view option,
                                     std::size_t count, const Reporter& reporter);

inline constexpr std::size_t kUsualDecoderSteps = 16;

/// With such steps as the inputs, and with the same `generate`.
Options with_decoder_steps(const Model& model, Options options, const Reporter& reporter);

/// For a builder, unless the options have one. Nothing without `generate`.
std::optional<Profile> decoder_profile(const Signature& signature, const Options& options);

}  // namespace trtdyno::prepare
