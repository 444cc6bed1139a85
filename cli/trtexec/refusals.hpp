#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trtdyno::cli::trtexec {

/// Why a flag of NVIDIA's trtexec is not taken, and what to do instead. Nothing for any other name.
std::optional<std::string_view> reason_to_refuse(const std::string& flag);

}  // namespace trtdyno::cli::trtexec
