#pragma once

#include "core/files.hpp"
#include "measure/samples.hpp"
#include "trtdyno/result/timing.hpp"

// Both throw BackendError for a file that is missing or has another form.
namespace trtdyno::trtexec {

/// What --exportTimes wrote.
measure::Samples read_times(const fs::path& file);
/// What --exportProfile wrote.
std::vector<LayerTime> read_profile(const fs::path& file);

}  // namespace trtdyno::trtexec
