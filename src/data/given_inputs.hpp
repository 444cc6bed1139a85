#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "core/signature.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::data {

/// The contents that the user gave for some of the inputs.
struct GivenInputs {
  /// Never empty.
  std::vector<TensorMap> iterations = std::vector<TensorMap>(1);
  /// Raw files, whose shapes come from elsewhere.
  std::map<std::string, Bytes> raw;
  /// For messages, by input name.
  std::map<std::string, std::string> sources;
  /// A file that names its arrays, and so may be meant to give every input; empty if there is none.
  std::string set_label;
};

/// Adds each of `more` to its fellow in `all`. A single one goes with every one of the others.
void merge_runs(std::vector<TensorMap>& all, std::vector<TensorMap> more, const std::string& label);

/// Reads the files, values and tensors of `options`. Rejects a name that is no input, or an input
/// that is given twice.
GivenInputs read_given_inputs(const InputOptions& options, const std::vector<Port>& inputs);

}  // namespace trtdyno::data
