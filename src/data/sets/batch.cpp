#include "data/sets/batch.hpp"

#include <ranges>

#include "core/bytes.hpp"
#include "core/fail.hpp"

namespace trtdyno::data {
namespace {

constexpr std::size_t kMostNamed = 10;

}  // namespace

void Batch::add(std::size_t index, const std::vector<Tensor>& tensors) {
  for (std::size_t input = 0; input < tensors.size(); ++input) {
    const ByteView row = tensors[input].bytes();
    const std::span<std::byte> all = inputs_.at(feed_.inputs[input].name).bytes();
    if (all.size() != row.size() * static_cast<std::size_t>(feed_.batch))
      reject("the input {} does not take {} samples at once, as another does; give it with --input",
             quote(feed_.inputs[input].name), feed_.batch);
    std::copy_n(row.data(), row.size(), all.subspan(indices_.size() * row.size()).data());
  }
  indices_.push_back(index);
}

const TensorMap& Batch::inputs() {
  const auto rows = static_cast<std::size_t>(feed_.batch);
  for (const TensorInfo& input : feed_.inputs) {
    const std::span<std::byte> all = inputs_.at(input.name).bytes();
    const std::size_t size = all.size() / rows;
    for (std::size_t row = indices_.size(); row > 0 && row < rows; ++row)
      std::copy_n(all.subspan((row - 1) * size).data(), size, all.subspan(row * size).data());
  }
  return inputs_;
}

void report_skipped(const std::vector<SkippedSample>& skipped, std::size_t read,
                    const Reporter& reporter) {
  if (skipped.empty()) return;
  std::string list;
  for (const auto& [name, reason] : skipped | std::views::take(kMostNamed))
    list += fmt::format("\n  {}: {}", printable(name), reason);
  if (skipped.size() > kMostNamed)
    list += fmt::format("\n  and {} more", skipped.size() - kMostNamed);
  if (read == 0) reject("no image could be read:{}", list);
  reporter.warn(fmt::format("{} of {} images could not be read, and {} left out:{}", skipped.size(),
                            skipped.size() + read, skipped.size() == 1 ? "is" : "are", list));
}

void for_each_batch(const Dataset& set, const Feed& feed, TensorMap inputs, std::size_t count,
                    const Reporter& reporter, const std::function<void(const TensorMap&)>& visit) {
  Batch batch(feed, std::move(inputs));
  std::vector<SkippedSample> skipped;
  const auto stream = set.stream({feed}, set.spread(count));
  while (const Sample* const sample = stream->next()) {
    reporter.throw_if_cancelled();
    if (!sample->problem.empty()) {
      skipped.push_back({set.name_of(sample->index), sample->problem});
      continue;
    }
    batch.add(sample->index, sample->tensors.front());
    if (!batch.full()) continue;
    visit(batch.inputs());
    batch.clear();
  }
  const std::size_t read = count - skipped.size();
  report_skipped(skipped, read, reporter);
  if (batch.indices().size() == read) {
    visit(batch.inputs());
  } else if (!batch.indices().empty()) {
    reporter.note(fmt::format("leaving out the last {}, short of a batch",
                              plural(batch.indices().size(), "sample")));
  }
}

}  // namespace trtdyno::data
