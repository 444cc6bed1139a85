#pragma once

#include "option.hpp"

namespace trtdyno::cli {

/// For one worker.
const OptionGroup& worker_options();
/// For several.
const OptionGroup& cluster_options();

/// None if the work is to stay in this process. It may ask a cluster.
std::vector<WorkerOptions> workers_of(const Settings& settings);

}  // namespace trtdyno::cli
