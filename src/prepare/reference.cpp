#include "prepare/reference.hpp"

namespace trtdyno::prepare {
namespace {

constexpr std::size_t kMostOutputBytes = std::size_t{128} << 20U;

}  // namespace

void Reference::offer(const TensorMap& outputs) {
  if (bytes_ > kMostOutputBytes) return;
  for (const auto& [name, tensor] : outputs) bytes_ += tensor.bytes().size();
  kept_.push_back(outputs);
}

TensorMap Reference::run(const data::Batch& batch) {
  if (!runner_) runner_ = open_();
  tasks::Recorder recorded;
  runner_({&batch, 1}, recorded);
  return std::move(recorded.outputs.at(0));
}

void Reference::run_ahead(const data::BatchSource& source, const Reporter& reporter) {
  const tasks::Runner keep = [&](std::span<const data::Batch> batches, tasks::Task& /*task*/) {
    if (bytes_ <= kMostOutputBytes) offer(run(batches.front()));
  };
  tasks::Recorder idle;
  tasks::run_batches(source, {{keep, &idle}}, "running the reference", reporter);
  if (bytes_ <= kMostOutputBytes) runner_ = nullptr;
}

tasks::Expected Reference::expected() {
  return [this](std::size_t place, const data::Batch& batch) {
    return place < kept_.size() ? kept_[place] : run(batch);
  };
}

}  // namespace trtdyno::prepare
