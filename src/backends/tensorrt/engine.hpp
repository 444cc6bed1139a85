#pragma once

#include <memory>

#include "backends/cuda/executable.hpp"
#include "backends/tensorrt/backend_state.hpp"
#include "runtime/engine.hpp"

namespace trtdyno::tensorrt {

/// A loaded plan, shared by its Engine and that engine's sessions.
struct Program {
  BackendState state;
  std::unique_ptr<LoadedEngine> loaded;
  EngineDescription description;
  Names onnx_nodes;
};

/// Rejects a profile that the engine lacks.
std::shared_ptr<const runtime::Engine> make_engine(const BackendState& state,
                                                   std::unique_ptr<LoadedEngine> loaded,
                                                   Names onnx_nodes);

std::unique_ptr<cuda::Executable> make_executable(std::shared_ptr<const Program> program,
                                                  const runtime::SessionOptions& options);

}  // namespace trtdyno::tensorrt
