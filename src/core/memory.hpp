#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace trtdyno {

/// Fails, naming `what()`, unless the system and the process's cgroup have `bytes` to spare.
/// Linux grants allocations that it cannot back, and kills the process when they are touched.
void require_memory(std::size_t bytes, const std::function<std::string()>& what);

/// What this process holds now, in bytes.
std::size_t resident_memory();

}  // namespace trtdyno
