#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/bytes.hpp"
#include "graph/onnx_model.hpp"
#include "runtime/manifest.hpp"
#include "runtime/plan_header.hpp"
#include "trtdyno/model.hpp"

namespace trtdyno::detail {

/// What stands behind a Model. Exactly one of `onnx` and `plan` is set.
struct ModelData {
  fs::path path;  ///< Empty unless it came from a file.
  Bytes bytes;    ///< The ONNX file or the plain plan.
  std::optional<graph::OnnxModel> onnx;
  std::optional<runtime::PlanHeader> plan;
  std::optional<runtime::Manifest> manifest;
  /// Why a manifest that lies beside the plan was not taken.
  std::string manifest_problem;
  std::string ultralytics_metadata;

  const graph::OnnxModel* onnx_or_null() const { return onnx ? &*onnx : nullptr; }
  /// For messages.
  std::string label() const;
  /// The path and the hash, which is worked out on first use and takes in external weights.
  ModelIdentity identity() const;

 private:
  mutable std::once_flag hashed_;
  mutable std::string hash_;
};

/// Reaches what the public classes hide.
struct Access {
  template <class Handle>
  static const auto& data(const Handle& handle) {
    return *handle.data_;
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

/// An ONNX model that an edit made. It has no path.
Model model_of(const graph::Rewritten& rewritten);

/// A plan that a backend just gave.
Model model_of_plan(Bytes plan, std::optional<Manifest> manifest);

}  // namespace trtdyno::runtime
