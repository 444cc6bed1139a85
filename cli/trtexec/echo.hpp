#pragma once

#include "backends/cuda/device.hpp"
#include "trtexec/timing.hpp"

// The lines with which trtexec 8.5 starts. Scripts read them, so their form is kept.
namespace trtdyno::cli::trtexec {

std::string echo_options(const Flags& flags, const RunPlan& plan);
std::string echo_device(const cuda::Device& gpu);

}  // namespace trtdyno::cli::trtexec
