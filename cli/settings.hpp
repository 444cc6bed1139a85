#pragma once

#include <cstdint>
#include <optional>

#include "core/files.hpp"
#include "trtdyno/bench.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::cli {

/// Everything that options can set.
struct Settings {
  Options options;
  MeasureOptions measure;

  fs::path json;
  fs::path log;
  bool verbose = false;

  fs::path output;
  fs::path ultralytics_metadata;
  fs::path saved_inputs;
  fs::path debug_output;
  bool show_network = false;
  fs::path exported_network;
  std::optional<std::uint64_t> cache_limit;
};

}  // namespace trtdyno::cli
