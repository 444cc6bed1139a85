#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "trtdyno/result.hpp"

// Baselines, and how results stand against one.
namespace trtdyno::result {

enum class GateVerdict {
  ok,
  undecided,  ///< Slower, but within the noise, however often it was measured.
  regressed,
  failed,        ///< It could not be measured.
  missing,       ///< Only the baseline has it.
  no_baseline,   ///< The baseline has no figure for it.
  incomparable,  ///< The baseline is from other circumstances.
};

struct GateCheck {
  std::string id;
  GateVerdict verdict = GateVerdict::ok;
  /// "latency" or "throughput". Either way, the figures are milliseconds for an inference.
  std::string metric;
  std::optional<double> baseline_ms;
  std::optional<double> ms;
  std::optional<double> confirmation_ms;
  /// How the baseline's circumstances differ.
  Names flags;

  bool passed() const { return verdict == GateVerdict::ok; }
};

std::string_view to_string(GateVerdict verdict);
Json encode(const GateCheck& check);
/// The checks in a result document; none if it has no gate.
std::vector<GateCheck> decode_gate(const Json& document);

/// The results in a document that `bench` wrote, a lockstep round last.
/// Rejects any other file, and a later format.
std::vector<Result> read_baseline(const fs::path& path);

}  // namespace trtdyno::result
