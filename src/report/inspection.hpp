#pragma once

#include <string>

#include "core/json.hpp"
#include "runtime/engine.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::report {

/// The same facts for a person and for a program.
struct Inspection {
  std::string text;
  Json json;
};

Inspection inspect_onnx(const runtime::ModelData& model, const graph::OnnxModel& onnx);

/// What an engine's file and its manifest tell, which needs no GPU.
Inspection inspect_plan(const runtime::ModelData& model);

/// Adds the tensors and the profiles that a manifest has, for an engine that cannot be loaded.
void add_recorded(Inspection& inspection, const runtime::Manifest& manifest);

/// Adds what the loaded engine tells.
void add_loaded(Inspection& inspection, const Signature& signature,
                const runtime::EngineDetails& details);

/// A section with the inputs and one with the outputs. `formats` are by tensor name.
void add_ports(Inspection& inspection, const Signature& signature,
               const std::map<std::string, std::string>& formats = {});

}  // namespace trtdyno::report
