#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "prepare/build_plan.hpp"
#include "prepare/free_batch.hpp"
#include "prepare/network_builder.hpp"
#include "runtime/file_uses.hpp"
#include "trtdyno/build.hpp"

namespace trtdyno {

struct detail::NetworkData : prepare::NetworkBuilder {
  using NetworkBuilder::NetworkBuilder;
};

Model build(const Model& model, const Options& options) {
  return prepare::build_only(model, options, Reporter(options.observer)).plan;
}

Network Network::parse(const Model& model, const Options& options) {
  const Reporter reporter(options.observer);
  const Model freed = prepare::with_batch_freed(model, options, reporter);
  if (options.recipe.precision == "best")
    reject("--precision best builds several networks; name one precision");
  const auto backend = prepare::open_builder(&freed, options, reporter);
  const prepare::Lowering lowering =
      prepare::lower_for(*backend, freed, options, reporter, prepare::Use::deliver);
  return Network(
      std::make_unique<detail::NetworkData>(backend, freed, options, reporter, &lowering));
}

Network Network::empty(const Options& options) {
  const Reporter reporter(options.observer);
  return Network(std::make_unique<detail::NetworkData>(
      prepare::open_builder(nullptr, options, reporter), std::nullopt, options, reporter, nullptr));
}

Network::Network(std::unique_ptr<detail::NetworkData> data) : data_(std::move(data)) {}
Network::Network(Network&&) noexcept = default;
Network& Network::operator=(Network&&) noexcept = default;
Network::~Network() = default;

Network& Network::edit(const NetworkEdits& edits) {
  data_->edit(edits);
  return *this;
}

Network& Network::configure(const BuilderOptions& options) {
  data_->configure(options);
  return *this;
}

Model Network::build() { return data_->build(); }

std::string Network::to_text() const { return graph::to_text(data_->layers()); }

void Network::export_graph(const std::filesystem::path& path) const {
  runtime::FileUses files;
  files.writes(path, "--export-network", runtime::FileKind::network);
  files.check();
  write_atomically(path, graph::to_onnx(data_->layers()));
}

}  // namespace trtdyno
