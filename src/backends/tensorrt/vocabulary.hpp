#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backends/tensorrt/installation.hpp"

// Between the words of the command line and TensorRT's enumerators.
namespace trtdyno::tensorrt {

std::optional<DType> find_dtype(std::string_view enumerator);
DType dtype_of(std::string_view enumerator);

/// The DataType enumerator; rejects a type that the release lacks.
std::string data_type_for(const Installation& trt, std::string_view option, DType dtype);

/// "dla-local-dram" for "DLA_LOCAL_DRAM".
std::string word_for(std::string_view enumerator);

/// The enumerator of `type` for a word; rejects one that the release lacks, listing what it has.
std::string enumerator_for(const Installation& trt, std::string_view option,
                           const std::string& type, std::string_view word);

/// Rejects `option` unless the release offers it. `instead` names an alternative.
void require_offer(const Installation& trt, bool offered, std::string_view option,
                   std::string_view instead);

}  // namespace trtdyno::tensorrt
