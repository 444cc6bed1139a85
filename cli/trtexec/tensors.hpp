// The flags that write tensors to files, or hold them to a reference.
#pragma once

#include "runtime/file_uses.hpp"
#include "trtdyno/tensor.hpp"
#include "trtexec/flags.hpp"
#include "trtexec/log.hpp"

namespace trtdyno::cli::trtexec {

/// Rejects, before any slow work, what these flags cannot do.
void check_tensor_flags(const Flags& flags);
void add_tensor_files(const Flags& flags, runtime::FileUses& files);

inline bool wants_debug_tensors(const Flags& flags) {
  return flags.has("saveDebugTensors") || flags.has("saveAllDebugTensors");
}

/// `files` are the command's own, which none of these may replace.
void save_tensors(const Flags& flags, const TensorMap& inputs, const TensorMap& outputs,
                  const TensorMap& debug, runtime::FileUses files, Log& log);

/// Rejects outputs that are further from --loadRefOutputs than --accuracyThreshold.
void check_accuracy(const Flags& flags, const TensorMap& outputs, Log& log);

}  // namespace trtdyno::cli::trtexec
