#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "trtdyno/export.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno {

namespace detail {
struct NetworkData;
}

/// Builds an ONNX model into a TensorRT engine by `options.recipe`, through the engine cache.
/// Throws CheckFailed.
TRTDYNO_API Model build(const Model& model, const Options& options = {});

/// The steps of build(), one call each, past the engine cache:
///
///     Model plan = Network::parse(onnx).edit(edits).configure(builder).build();
///
/// `options.recipe` is the starting point: its edits are applied at once, and its builder options
/// hold until configure() replaces them.
class TRTDYNO_API Network {
 public:
  static Network parse(const Model& model, const Options& options = {});
  /// A network with no layers, for NetworkEdits::on_network to fill.
  static Network empty(const Options& options = {});

  Network(Network&&) noexcept;
  Network& operator=(Network&&) noexcept;
  ~Network();

  Network& edit(const NetworkEdits& edits);
  Network& configure(const BuilderOptions& options);
  /// May be called again, with other options, for another engine.
  Model build();

  /// The layers and tensors, as text for a person.
  std::string to_text() const;
  /// Writes the layers as an ONNX-like file, for viewers such as Netron. It cannot be run.
  void export_graph(const std::filesystem::path& path) const;

 private:
  explicit Network(std::unique_ptr<detail::NetworkData> data);
  std::unique_ptr<detail::NetworkData> data_;
};

}  // namespace trtdyno
