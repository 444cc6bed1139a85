#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/signature.hpp"
#include "runtime/provenance.hpp"
#include "runtime/recipe_options.hpp"
#include "trtdyno/result/identity.hpp"
#include "trtdyno/result/precision.hpp"

namespace trtdyno::runtime {

/// Where a plan came from, and what the plan itself does not remember. See docs/formats.md.
struct Manifest {
  std::string plan_hash;
  std::uint64_t plan_bytes = 0;
  std::string created;
  ModelIdentity source;
  BackendIdentity backend;
  Precision precision;
  OptionValues options;
  Names plugins;
  /// With their types and shapes only if there are `outputs`.
  std::vector<Port> inputs;
  std::optional<Provenance> provenance;
  std::vector<Rewrite> rewrites;
  /// What the parser and the builder warned of.
  std::vector<Diagnostic> warnings;
  /// As the parser saw them. Earlier manifests have neither.
  std::vector<Port> outputs;
  std::vector<Profile> profiles;
};

std::string encode_manifest(const Manifest& manifest);
/// Rejects text that is no manifest, or one of a later format.
Manifest decode_manifest(std::string_view text);

/// `model.engine` has `model.engine.json`.
fs::path manifest_path(const fs::path& engine);

}  // namespace trtdyno::runtime
