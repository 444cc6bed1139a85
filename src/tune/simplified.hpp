#pragma once

#include "rewrite/rewrite.hpp"
#include "tune/workers.hpp"

namespace trtdyno::tuning {

/// Whether the simplified graph is surely faster than the one that `aim` gives, in the plain type
/// that the device would run.
bool simplifying_pays(const Model& model, Options options, rewrite::Aim aim, Workers& workers,
                      const Reporter& reporter);

}  // namespace trtdyno::tuning
