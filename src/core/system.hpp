#pragma once

#include <string>
#include <string_view>

namespace trtdyno {

std::string_view trtdyno_version();

std::string cpu_name();
/// The physical cores that this process may use, within its affinity and its cgroup's quota.
int usable_cores(const std::string& cgroups = "/sys/fs/cgroup");
/// "Linux 6.1.0 x86_64".
std::string operating_system();
/// The present moment in ISO 8601, in UTC.
std::string utc_timestamp();

/// A hash of the sources that this build is from.
std::string_view source_identity();

}  // namespace trtdyno
