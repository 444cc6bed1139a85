#pragma once

#include <memory>

#include "backends/cuda/executable.hpp"
#include "backends/tensorrt/backend_state.hpp"
#include "runtime/engine.hpp"

namespace trtdyno::tensorrt {

/// A loaded plan, shared by its Engine and that engine's sessions.
struct Program {
  Program(BackendState own, std::unique_ptr<LoadedEngine> engine, EngineDescription described,
          Names nodes)
      : state(std::move(own)),
        loaded(std::move(engine)),
        description(std::move(described)),
        onnx_nodes(std::move(nodes)) {}
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { at_end.enter(state.device); }

  cuda::ContextAtEnd at_end;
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
