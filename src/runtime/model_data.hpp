#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/bytes.hpp"
#include "data/images/presets.hpp"
#include "graph/onnx_model.hpp"
#include "graph/serialise.hpp"
#include "runtime/manifest.hpp"
#include "runtime/plan_header.hpp"
#include "trtdyno/model.hpp"

namespace trtdyno::detail {

/// What stands behind a Model. Exactly one of `onnx` and `plan` is set.
struct ModelData {
  fs::path path;  ///< Empty unless it came from a file.
  Bytes bytes;    ///< The plain plan or the ONNX file; empty for a model that a pass made.
  /// Unless it came from a pipe or from memory. `bytes` are a copy, which outlasts its changes.
  std::optional<StampedFile> file;
  std::optional<graph::OnnxModel> onnx;
  std::optional<runtime::PlanHeader> plan;
  std::optional<runtime::Manifest> manifest;
  /// Why a manifest that lies beside the plan was not taken.
  std::string manifest_problem;
  std::string ultralytics_metadata;
  /// The user's model, if this one was rewritten from it and goes by its path and its hash.
  std::shared_ptr<const ModelData> stands_for;
  std::vector<Rewrite> rewrites;

  const graph::OnnxModel* onnx_or_null() const { return onnx ? &*onnx : nullptr; }
  /// What an ONNX model's metadata or an engine's manifest record.
  std::optional<runtime::Provenance> provenance() const;
  data::PreprocessingHints hints() const;
  /// For messages.
  std::string label() const;
  /// The path and the hash, which is worked out on first use and takes in external weights.
  ModelIdentity identity() const;

  /// The model's own file, which for one that a pass made is written on first use.
  const Bytes& content() const;
  /// The files that hold its weights, by their paths from its folder.
  std::map<fs::path, Bytes> weight_contents() const;

  /// Whether another program that opens `path` would read the bytes that were hashed.
  bool is_at_path() const;
  /// External weights are read when they are needed, so they must stay as they were.
  void require_weights_unchanged() const;

 private:
  const graph::Serialised& serialised() const;

  mutable std::once_flag hashed_;
  mutable std::string hash_;
  mutable std::once_flag written_;
  mutable graph::Serialised serialised_;
};

/// Reaches what the public classes hide.
struct Access {
  template <class Handle>
  static const auto& data(const Handle& handle) {
    return *handle.data_;
  }
  template <class Handle>
  static auto share(const Handle& handle) {
    return handle.data_;
  }
  template <class Handle, class Data>
  static Handle wrap(std::shared_ptr<Data> data) {
    return Handle(std::move(data));
  }
};

}  // namespace trtdyno::detail

namespace trtdyno::runtime {

using detail::ModelData;

inline const ModelData& data_of(const Model& model) { return detail::Access::data(model); }

/// The model must be ONNX.
inline const graph::OnnxModel& onnx_of(const Model& model) {
  return *data_of(model).onnx_or_null();
}

/// For what is made from `source`: its own, or else what it and the files beside it tell.
/// `used` is how images became its inputs, if any did.
Provenance provenance_from(const ModelData& source, const std::optional<Preprocessing>& used);

/// Rejects a model whose 8-bit ranges were invented.
void require_real_ranges(const ModelData& model);

/// An ONNX model that a pass made. It has no path.
Model model_of(graph::Graph graph);

/// The same, standing for `source`, with these rewrites after its own.
Model model_for(const Model& source, graph::Graph graph, const std::vector<Rewrite>& rewrites);

/// A plan that a backend just gave.
Model model_of_plan(Bytes plan, std::optional<Manifest> manifest);

}  // namespace trtdyno::runtime
