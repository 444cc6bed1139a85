#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/signature.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::data {

/// The inputs and outputs of a decoder that keeps a cache, as optimum exports one.
struct DecoderPorts {
  Port tokens;
  std::optional<Port> mask;
  std::optional<Port> positions;
  /// The flag with which a merged export chooses between its two branches.
  std::optional<Port> uses_cache;
  std::vector<Port> past;
  /// By each past input, the output that is its next value.
  std::map<std::string, std::string> present;
  std::string logits;

  /// Rejects a model that is no such decoder, saying what it lacks.
  explicit DecoderPorts(const Signature& signature);

  /// The inputs for the `tokens` of each row, which follow `past_length` others. The past ones are
  /// there only at the start, when they are empty.
  TensorMap inputs_for(const Tensor& ids, std::int64_t past_length) const;
  /// Holds every step, and is tuned for the middle one.
  Profile profile_for(const GenerateOptions& lengths, std::int64_t batch) const;
  /// Rejects lengths whose first or last step lies outside an engine's profile.
  void require_in_profile(const GenerateOptions& lengths, std::int64_t batch) const;
  /// How many bytes each past input comes to.
  std::map<std::string, std::size_t> cache_bytes(const GenerateOptions& lengths,
                                                 std::int64_t batch) const;
};

/// Whether `--generate` would take the model.
bool is_decoder(const Signature& signature);

}  // namespace trtdyno::data
