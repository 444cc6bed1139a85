#pragma once

#include "backends/selection.hpp"
#include "backends/tensorrt/installation.hpp"
#include "runtime/engine.hpp"
#include "support/fixtures.hpp"
#include "support/models.hpp"

// TRTDYNO_BACKEND names the backend under test. Where it cannot work, tests skip, saying why, or
// fail if TRTDYNO_TEST_REQUIRE is set.
namespace trtdyno::test {

/// TF32 keeps ten bits of each operand, and FP16 of each result too.
inline constexpr double kTolerance = 5e-3;
inline constexpr double kHalfTolerance = 2e-2;

/// For every backend that can run a model here.
class Running : public InScratchFolder {
 protected:
  void SetUp() override { open(backends::Purpose::run, false); }
  void open(backends::Purpose purpose, bool only_tensorrt);

  bool is(std::string_view name) const { return backend.name == name; }
  bool is_tensorrt() const { return backend.name.starts_with("tensorrt"); }
  bool on_gpu() const { return !is("ort-cpu"); }
  tensorrt::Installation& trt() const;

  /// Leaves the engine cache that the tests share for an empty one, in path("cache").
  void use_own_cache() const;

  Engine load(const ModelText& text) const { return Engine::load(make_model(text), options); }
  TensorMap run(const ModelText& text, const TensorMap& inputs);
  /// A few runs: enough for a result, too few for a figure.
  Result bench_briefly(const Model& model, MeasureOptions measure = {}) const;

  /// The outputs of ONNX Runtime on the CPU.
  static TensorMap reference(const Model& model, const TensorMap& inputs);
  static void expect_close(const TensorMap& actual, const TensorMap& expected,
                           double tolerance = kTolerance);
  static runtime::EngineDetails details_of(const Engine& engine);

  Transcript heard;
  Options options;
  BackendIdentity backend;
};

/// For a TensorRT that can build here, which TensorRT-RTX does with no GPU.
class Building : public Running {
 protected:
  void SetUp() override { open(backends::Purpose::build, true); }
  Model build_plan(const ModelText& text) const { return build(make_model(text), options); }
  /// Expects the build to be refused, with `option` named.
  void expect_refusal(const std::string& option) const;
};

/// For a TensorRT with a GPU.
class Engines : public Building {
 protected:
  void SetUp() override { open(backends::Purpose::run, true); }
  /// Loads a plan, with the options that apply to one.
  Engine load_plan(const Model& plan) const;
};

/// Quick to build anywhere. x and y are float[batch,4], with "sum" between them and a weight "w".
ModelText tiny_net();
/// An input for conv_net().
TensorMap image_batch(std::int64_t batch, std::uint64_t seed = 0);

}  // namespace trtdyno::test
