#pragma once

#include <map>

#include "core/signature.hpp"

namespace trtdyno::data {

/// One input's part of an array.
struct ArrayPiece {
  enum class Kind {
    row,    ///< One sample, which has no batch axis.
    run,    ///< One inference's whole input.
    shared  ///< The same whole input for every sample.
  };
  std::string array;
  Kind kind;
  Shape shape;
};

/// How the arrays of one file fall into samples. The pieces of an array lie end to end.
struct ArrayCut {
  std::size_t count = 1;
  /// By input. One that no array is for has none.
  std::map<std::string, ArrayPiece> pieces;

  bool by_rows() const;
};

enum class Cutting {
  rows,          ///< Into single samples, wherever the arrays share a first axis.
  batches_only,  ///< The same, unless that axis counts something else, such as points.
  runs           ///< Into whole inferences, as few as the inputs' shapes allow.
};

bool names_labels(const std::string& array);

/// An input takes the array of its name or, if it is the only input, the only array. Rejects arrays
/// that fit no input, or disagree on the count. `label` names the file.
ArrayCut cut_arrays(const std::vector<TensorInfo>& arrays, const std::vector<Port>& inputs,
                    Cutting cutting, const std::string& label);

/// `tensor` in the type of `input`. Rejects another kind of number, and a value that would be lost.
Tensor in_type_of(const Tensor& tensor, const TensorInfo& input);

}  // namespace trtdyno::data
