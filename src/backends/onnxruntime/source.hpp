#pragma once

#include "backends/onnxruntime/library.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::ort {

/// A model and the settings from which ONNX Runtime's own sessions are made.
class Source {
 public:
  Source(Library& library, const runtime::ModelData& model, int threads, bool one_of_many);

  Library& library() const { return *library_; }
  const graph::OnnxModel& model() const { return model_; }

  /// To be added to, and then passed to create_session().
  Handle<OrtSessionOptions> session_options() const;
  /// Optimises the graph and loads the weights.
  Handle<OrtSession> create_session(OrtSessionOptions* options) const;
  /// Options under which a run logs only warnings.
  Handle<OrtRunOptions> run_options() const;

 private:
  Library* library_;
  graph::OnnxModel model_;
  int threads_;
  bool one_of_many_;
};

}  // namespace trtdyno::ort
