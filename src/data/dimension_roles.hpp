#pragma once

#include <cstddef>
#include <cstdint>

#include "core/signature.hpp"

// What an input's dimensions stand for, as far as their names and places tell.
namespace trtdyno::data {

/// A free dimension that is named as a batch, or that leads and has no name of meaning.
bool is_batch_axis(const Port& input, std::size_t axis);

/// A free dimension that counts tokens. Audio samples, pixels and cached positions do not.
bool is_token_axis(const Port& input, std::size_t axis);

/// The samples in one inference on `shapes`: the batch dimension, or else a fixed leading extent
/// that the inputs and an output share, or else 1.
std::int64_t batch_size(const Signature& signature, const std::map<std::string, Shape>& shapes);

bool is_mask(const Port& input);

struct SequenceAxis {
  std::string input;
  std::size_t axis;
};

/// For an input of whole numbers that is named as lengths, the sequence that they are of. Nothing
/// if that is in doubt.
std::optional<SequenceAxis> sequence_measured_by(const Port& lengths,
                                                 const std::vector<Port>& inputs);

/// A decoder's cache or a recurrent state, which only the model itself can fill with real values.
bool is_state(const Port& input);

/// A plausible extent, to show in a command that the user can then correct.
std::int64_t example_extent(const Port& input, std::size_t axis);

}  // namespace trtdyno::data
