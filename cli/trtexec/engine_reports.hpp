// What trtexec tells of an engine without running it.
#pragma once

#include "trtdyno/engine.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtexec/flags.hpp"
#include "trtexec/log.hpp"

namespace trtdyno::cli::trtexec {

/// Its layers, profiles and refittable weights, as the flags ask.
void report_engine(const Flags& flags, const Engine& engine, Log& log);

/// For --getPlanVersionOnly, which needs no GPU.
void report_plan_version(const Model& model, Log& log);

/// For --timeDeserialize.
void time_loading(const Engine& engine, Log& log);

/// For --timeRefit, with the weights of `source`.
void time_refitting(const Model& plan, Options options, const std::filesystem::path& source,
                    Log& log);

}  // namespace trtdyno::cli::trtexec
