#pragma once

#include "runtime/engine.hpp"
#include "trtexec/flags.hpp"
#include "trtexec/host.hpp"

namespace trtdyno::cli::trtexec {

/// How queries are issued, with the defaults of the release in use.
struct RunPlan {
  RunPlan(const Flags& flags, const Host& host);

  double warmup_ms;
  double duration_s;
  int iterations;
  double idle_ms;
  double sleep_ms;
  int streams;
  bool exposes_copies;
  bool copies;
  bool graph;
  bool spins;
  bool profiles;
  /// The summary has a run of its own, without the profiler.
  bool profiles_apart;
  /// Each stream has a thread of its own.
  bool threads;
  double persistent_l2_share;
};

struct Trace {
  /// When the warm-up began.
  Nanos origin{};
  std::size_t warmups = 0;
  std::vector<runtime::Timestamps> queries;
  std::vector<runtime::LayerSamples> layers;
  TensorMap outputs;
};

Trace run_queries(const runtime::Engine& engine, const TensorMap& inputs, const RunPlan& plan,
                  bool profiled, const Reporter& reporter);

}  // namespace trtdyno::cli::trtexec
