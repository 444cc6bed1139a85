#include "data/sets/batch.hpp"

#include <algorithm>
#include <future>
#include <ranges>

#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace trtdyno::data {
namespace {

void add_sample(Batch& batch, std::size_t place, const Feed& feed, const Sample& sample) {
  const std::vector<Tensor>& tensors = sample.tensors[place];
  for (std::size_t input = 0; input < tensors.size(); ++input) {
    const std::string& name = feed.inputs[input].name;
    const Tensor& given = tensors[input];
    if (holds(feed.whole, name)) {
      batch.inputs.insert_or_assign(name, given);
      continue;
    }
    Shape shape = given.shape();
    shape.insert(shape.begin(), static_cast<std::int64_t>(batch.rows));
    if (!batch.inputs.contains(name) || batch.inputs.at(name).shape() != shape)
      batch.inputs.insert_or_assign(name, Tensor(given.dtype(), shape));
    const std::size_t start = batch.samples.size() * given.bytes().size();
    copy_on_all_cores(given.bytes(), batch.inputs.at(name).bytes().subspan(start).data());
  }
  batch.samples.push_back(sample.index);
  if (!sample.geometry.empty()) batch.geometry.push_back(sample.geometry[place]);
}

/// Copies of a sample leave every range as it is.
void fill_up(Batch& batch, const Feed& feed) {
  for (const TensorInfo& input : feed.inputs) {
    if (holds(feed.whole, input.name)) continue;
    const std::span<std::byte> all = batch.inputs.at(input.name).bytes();
    const std::size_t size = all.size() / batch.rows;
    for (std::size_t row = batch.samples.size(); row < batch.rows; ++row)
      std::copy_n(all.subspan((row - 1) * size).data(), size, all.subspan(row * size).data());
  }
}

void report_skipped(const std::vector<SkippedSample>& skipped, std::size_t read, bool allowed,
                    const Reporter& reporter) {
  if (skipped.empty()) return;
  std::string list;
  for (const auto& [name, reason] : skipped)
    list += fmt::format("\n  {}: {}", printable(name), reason);
  if (read == 0) reject("no image could be read:{}", list);
  if (!allowed)
    reject("{} of {} images cannot be read; mend or remove them, or give --skip-unreadable:{}",
           skipped.size(), skipped.size() + read, list);
  reporter.warn("unreadable-samples",
                "{skipped} of {samples} images could not be read, and {0} left out:{1}",
                skipped.size() == 1 ? "is" : "are", list, fmt::arg("skipped", skipped.size()),
                fmt::arg("samples", skipped.size() + read));
}

/// Gathers a set's samples into a batch for each feed.
class BatchGatherer {
 public:
  BatchGatherer(const Dataset& set, const std::vector<BatchLayout>& layouts, const Places& places)
      : set_(set) {
    for (const auto& [feed, inputs] : layouts) {
      feeds_.push_back(feed);
      batches.push_back({.inputs = inputs, .rows = static_cast<std::size_t>(feed.batch)});
    }
    stream_ = set.stream(feeds_, places);
  }

  bool may_skip() const { return std::ranges::all_of(feeds_, &Feed::skips_unreadable); }

  /// Reads until a batch is full or a sample is passed over. False once there is no more.
  bool gather() {
    while (const Sample* const sample = stream_->next()) {
      if (!sample->problem.empty()) {
        skipped.push_back({set_.name_of(sample->index), sample->problem});
        return true;
      }
      ++read;
      // The rest is only decoded, to name all that cannot be.
      if (!may_skip() && !skipped.empty()) return true;
      for (std::size_t feed = 0; feed < feeds_.size(); ++feed)
        add_sample(batches[feed], feed, feeds_[feed], *sample);
      if (std::ranges::any_of(batches, is_full)) return true;
    }
    return false;
  }

  /// Swaps each full batch with its feed's in `taken`, whose memory is then filled next.
  std::vector<std::size_t> take_full(std::vector<Batch>& taken) {
    std::vector<std::size_t> full;
    for (std::size_t feed = 0; feed < batches.size(); ++feed) {
      if (!is_full(batches[feed])) continue;
      std::swap(batches[feed], taken[feed]);
      batches[feed].samples.clear();
      batches[feed].geometry.clear();
      full.push_back(feed);
    }
    return full;
  }

  std::vector<Batch> batches;
  std::vector<SkippedSample> skipped;
  std::size_t read = 0;

 private:
  static bool is_full(const Batch& batch) { return batch.samples.size() == batch.rows; }

  const Dataset& set_;
  std::vector<Feed> feeds_;
  std::unique_ptr<SampleStream> stream_;
};

struct SetReader {
  const Dataset* set;
  std::vector<BatchLayout> layouts;
  Places places;
  ShortBatch short_batch;
  Reporter reporter;
  std::vector<SkippedSample>* all_skipped;

  void operator()(const BatchSource::Visit& visit) const {
    BatchGatherer gatherer(*set, layouts, places);
    visit_full_batches(gatherer, visit);
    const std::size_t read = gatherer.read;
    if (read == 0) reporter.throw_if_cancelled();
    report_skipped(gatherer.skipped, read, gatherer.may_skip(), reporter);
    if (all_skipped != nullptr) *all_skipped = gatherer.skipped;
    for (std::size_t feed = 0; feed < layouts.size(); ++feed)
      finish(feed, gatherer.batches[feed], read, visit);
    if (read + gatherer.skipped.size() < places.size()) throw Cancelled();
  }

  /// Images are large, so their next batch is gathered while one is visited.
  void visit_full_batches(BatchGatherer& gatherer, const BatchSource::Visit& visit) const {
    const std::launch when = set->holds_images() ? std::launch::async : std::launch::deferred;
    std::vector<Batch> taken = gatherer.batches;
    for (bool more = !reporter.cancelled() && gatherer.gather(); more;) {
      const std::vector<std::size_t> full = gatherer.take_full(taken);
      std::future<bool> next;
      if (!reporter.cancelled()) next = std::async(when, &BatchGatherer::gather, &gatherer);
      for (const std::size_t feed : full) visit(feed, taken[feed]);
      more = next.valid() && next.get();
    }
  }

  void finish(std::size_t feed, Batch& last, std::size_t read,
              const BatchSource::Visit& visit) const {
    if (last.samples.empty()) return;
    if (short_batch == ShortBatch::leave_out && last.samples.size() < read) {
      reporter.note("short-batch", "leaving out the last {0}, short of a batch",
                    plural(last.samples.size(), "sample"),
                    fmt::arg("samples", last.samples.size()));
      return;
    }
    fill_up(last, layouts[feed].feed);
    visit(feed, last);
  }
};

}  // namespace

BatchSource source_of(const std::vector<Batch>& batches, const Reporter& reporter) {
  BatchSource source{.for_each = [&batches, reporter](const BatchSource::Visit& visit) {
    for (const Batch& batch : batches) {
      reporter.throw_if_cancelled();
      visit(0, batch);
    }
  }};
  for (const Batch& batch : batches) source.samples += batch.samples.size();
  return source;
}

std::vector<Batch> read_all(const BatchSource& source) {
  std::vector<Batch> batches;
  source.for_each([&](std::size_t /*feed*/, const Batch& batch) { batches.push_back(batch); });
  return batches;
}

std::vector<Batch> first_batches(const BatchSource& source, std::size_t samples) {
  std::vector<Batch> batches;
  std::size_t count = 0;
  source.for_each([&](std::size_t /*feed*/, const Batch& batch) {
    if (count < samples) count += batches.emplace_back(batch).samples.size();
  });
  return batches;
}

BatchSource batches_of(const Dataset& set, std::vector<BatchLayout> layouts, Places places,
                       ShortBatch short_batch, const Reporter& reporter,
                       std::vector<SkippedSample>* skipped) {
  const std::size_t samples = places.size();
  return {samples,
          SetReader{&set, std::move(layouts), std::move(places), short_batch, reporter, skipped}};
}

}  // namespace trtdyno::data
