#pragma once

#include <memory>
#include <optional>

#include "data/input_plan.hpp"
#include "prepare/lowering.hpp"
#include "runtime/backend.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::prepare {

/// A network between parsing and building, with what its manifest will say.
class NetworkBuilder {
 public:
  /// Lowers and parses `source`, or starts empty with no `lowering`, and applies the recipe's
  /// edits.
  NetworkBuilder(std::shared_ptr<runtime::Backend> backend, std::optional<Model> source,
                 Options options, Reporter reporter, const Lowering* lowering);

  void edit(const NetworkEdits& edits);
  void configure(const BuilderOptions& options);
  /// A plan with its manifest.
  Model build();

  graph::LayerGraph layers() const { return network_->layers(); }
  /// The profiles of the last build.
  const std::vector<Profile>& profiles() const { return profiles_; }

 private:
  const graph::OnnxModel* onnx() const;
  runtime::Manifest manifest_for(const Bytes& plan, const Signature& signature) const;

  std::shared_ptr<runtime::Backend> backend_;
  std::optional<Model> source_;
  Options options_;
  Reporter reporter_;
  std::optional<Lowered> lowered_;
  Recipe rest_;
  Precision precision_;
  std::optional<runtime::Provenance> provenance_;
  std::unique_ptr<runtime::Network> network_;
  runtime::OptionValues later_edits_;
  std::vector<Profile> profiles_;
};

}  // namespace trtdyno::prepare
