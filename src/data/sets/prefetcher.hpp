#pragma once

#include <functional>

#include "data/sets/dataset.hpp"

namespace trtdyno::data {

/// Fills in the sample at a position. The sample comes back with its memory from an earlier one.
using SampleMaker = std::function<void(std::size_t position, Sample& sample)>;

/// Makes `count` samples in order, at most `depth` ahead of the reader, with one thread for each
/// of `makers`. What a maker throws, the reader gets.
std::unique_ptr<SampleStream> prefetch(std::vector<SampleMaker> makers, std::size_t count,
                                       std::size_t depth);

}  // namespace trtdyno::data
