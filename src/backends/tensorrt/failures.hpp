#pragma once

#include <string>

#include "backends/tensorrt/backend_state.hpp"
#include "graph/onnx_model.hpp"
#include "runtime/model_data.hpp"

// Turning TensorRT's refusals into errors that name the cause and the remedy.
namespace trtdyno::tensorrt {

/// Lists every operator that the parser lacks, standard ones apart from those that need a plugin.
[[noreturn]] void explain_parse_failure(Installation& trt, Builder& builder,
                                        const graph::OnnxModel& model, const Names& errors);

/// `errors` are from BackendLog::take_errors().
[[noreturn]] void explain_build_failure(const Release& release, const std::string& all);

/// `gpu` is the name of the GPU that the load was tried on.
[[noreturn]] void explain_load_failure(const Release& release, const std::string& gpu,
                                       const runtime::ModelData& plan, const std::string& errors);

/// For a failure in `doing` that is the device's, or too little memory.
[[noreturn]] void explain_run_failure(const Release& release, std::string_view doing,
                                      const std::string& errors);

}  // namespace trtdyno::tensorrt
