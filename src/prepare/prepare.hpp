#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "data/input_plan.hpp"
#include "prepare/lowering.hpp"
#include "runtime/backend.hpp"
#include "trtdyno/engine.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::detail {

/// What stands behind an Engine.
struct EngineData {
  std::shared_ptr<runtime::Backend> backend;
  std::shared_ptr<const runtime::Engine> engine;
  /// The engine's own, with the dimension names and uses that its model or manifest tell.
  Signature signature;
  std::optional<runtime::Manifest> manifest;
  /// The parts of a result that loading settles: the model, the backend, the recipe, some times.
  Result origin;
  Reporter reporter;
  /// Those that it was loaded for.
  InputOptions inputs;
  /// Loads the same model again. Empty for an engine that the caller loaded.
  std::function<std::shared_ptr<const runtime::Engine>()> reload;
};

}  // namespace trtdyno::detail

namespace trtdyno::prepare {

using detail::EngineData;

inline const EngineData& data_of(const Engine& engine) { return detail::Access::data(engine); }

/// What a caller will do with the engine, so that what would fail then can fail before the build.
struct Intent {
  /// It will run on the options' inputs.
  bool runs_inputs = false;
  std::function<void(const runtime::Backend&)> check_backend;
  std::function<void(const data::InputPlan&)> check_inputs;
  /// The options' tensors that only hold the place of data to come, and are no samples.
  Names blank_inputs;
  /// For a backend that needs one, where the options have none.
  std::optional<Profile> profile;
  Use use = Use::deliver;
};

struct Prepared {
  Engine engine;
  /// Always there if Intent::runs_inputs.
  std::optional<data::InputPlan> inputs;
  /// For Use::judge, with all that it has learnt of an ONNX model.
  std::shared_ptr<Calibrator> calibrator;

  /// One iteration's tensors, as the engine takes them.
  TensorMap make_inputs(std::size_t iteration = 0) const;
};

/// From a model and options to a loaded engine: checks, a backend, a cached build, the load.
Prepared prepare(const Model& given, const Options& options, const Intent& intent,
                 const Reporter& reporter);

/// Plans inputs for an engine that is already loaded. Where they set no shape, those that it was
/// loaded for hold.
Prepared with_inputs(const Engine& engine, InputOptions inputs, const Reporter& reporter);

/// A result's name for a model: its file's name.
std::string name_for(const fs::path& path);

}  // namespace trtdyno::prepare
