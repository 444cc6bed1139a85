#pragma once

#include <cstdint>
#include <optional>

#include "core/files.hpp"
#include "trtdyno/accuracy.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::cli {

/// Everything that options can set.
struct Settings {
  Options options;
  MeasureOptions measure;

  EnergyOptions sensor;
  CompareOptions compare;
  std::string name;

  bool parallel = false;
  fs::path suite;
  fs::path baseline;
  std::optional<double> margin;

  DataOptions data;
  bool per_class = false;
  fs::path predictions;
  std::string against;
  CheckOptions check;

  fs::path json;
  fs::path csv;
  fs::path markdown;
  fs::path log;
  bool verbose = false;

  fs::path output;
  fs::path ultralytics_metadata;
  fs::path saved_inputs;
  fs::path debug_output;
  bool show_network = false;
  fs::path exported_network;
  std::optional<std::uint64_t> cache_limit;

  double gate_margin() const { return margin.value_or(0.05); }
  /// A format for programs goes there, so nothing else may.
  bool takes_standard_output() const {
    return json == "-" || csv == "-" || markdown == "-" || predictions == "-";
  }
};

}  // namespace trtdyno::cli
