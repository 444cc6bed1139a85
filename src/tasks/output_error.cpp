#include "tasks/output_error.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"
#include "tasks/output_tally.hpp"

namespace trtdyno::tasks {
namespace {

/// What kind of tensor an output is goes by its first batches, up to either of these.
constexpr std::size_t kLeadingBatches = 32;
constexpr std::size_t kLeadingElements = std::size_t{1} << 21U;

}  // namespace

class OutputError::Output {
 public:
  Output(std::string name, const ComparisonHints& hints) : name_(std::move(name)) {
    if (hints.tolerances.contains(name_)) tolerance_ = hints.tolerances.at(name_);
    if (hints.selected.contains(name_)) sorted_.emplace();
  }

  void add(const data::Batch& batch, std::size_t first_sample, const TensorMap& outputs,
           Tensor expected) {
    const auto fault = [&](const std::string& text) {
      if (fault_.first.empty()) fault_ = {text, first_sample};
    };
    if (!outputs.contains(name_)) {
      fault("the model has no such output");
      return;
    }
    const Tensor& actual = outputs.at(name_);
    if (sorted_) sorted_->add(actual, expected);
    if (actual.shape() != expected.shape()) {
      fault(fmt::format("its shape is {}, not {}", format_shape(actual.shape()),
                        format_shape(expected.shape())));
      return;
    }
    waiting_elements_ += expected.size();
    waiting_.push_back({actual, std::move(expected), Padding(batch.inputs, name_, actual.shape()),
                        first_sample, std::max<std::size_t>(batch.samples.size(), 1), batch.rows});
    if (tally_ || waiting_.size() == kLeadingBatches || waiting_elements_ >= kLeadingElements)
      count_waiting();
  }

  std::vector<std::pair<Difference, std::size_t>> finish(const Limits& limits) {
    count_waiting();
    if (tally_ && fault_.first.empty()) return tally_->finish(limits);
    Difference whole = tally_ ? tally_->finish(limits).front().first : Difference{.name = name_};
    whole.problem = fault_.first;
    return {{whole, fault_.second}};
  }

  double rms_error() {
    count_waiting();
    return tally_ && fault_.first.empty() ? tally_->rms_error() : INFINITY;
  }

  double sorted_error() const { return sorted_ ? sorted_->error() : INFINITY; }

 private:
  void count_waiting() {
    if (waiting_.empty()) return;
    std::vector<const Tensor*> lead;
    for (const OutputPair& pair : waiting_) lead.push_back(&pair.expected);
    OutputTally& tally = tally_ ? *tally_ : tally_.emplace(name_, lead, tolerance_);
    for (const OutputPair& pair : std::exchange(waiting_, {})) tally.add(pair);
  }

  std::string name_;
  std::optional<Tolerance> tolerance_;
  /// What kept a batch from being compared, with its first sample.
  std::pair<std::string, std::size_t> fault_;
  std::vector<OutputPair> waiting_;
  std::size_t waiting_elements_ = 0;
  std::optional<OutputTally> tally_;
  std::optional<SortedScores> sorted_;
};

Expected expected_in(const std::vector<TensorMap>& outputs) {
  return [&outputs](std::size_t place, const data::Batch& /*batch*/) {
    if (place >= outputs.size()) reject("the data changed while they were read; try again");
    return outputs[place];
  };
}

OutputError::OutputError(Expected expected, ComparisonHints hints)
    : expected_(std::move(expected)), hints_(std::move(hints)) {}

OutputError::~OutputError() = default;

void OutputError::add(const data::Batch& batch, const TensorMap& outputs) {
  TensorMap expected = expected_(batches_, batch);
  if (batches_ > 0 && keys_of(expected) != keys_of(outputs_))
    reject("the reference has other outputs in some of its iterations; save it again");
  for (auto& [name, tensor] : expected) {
    std::unique_ptr<Output>& output = outputs_[name];
    if (!output) output = std::make_unique<Output>(name, hints_);
    output->add(batch, samples_.size(), outputs, std::move(tensor));
  }
  for (const std::size_t sample :
       batch.samples.empty() ? data::Places{samples_.size()} : batch.samples)
    samples_.emplace_back(sample, batches_);
  ++batches_;
}

std::string OutputError::name_of(std::size_t number) const {
  const std::size_t place = samples_.at(number).first;
  return hints_.name_of ? hints_.name_of(place) : fmt::format("sample {}", place);
}

std::vector<Difference> OutputError::differences(const Limits& limits) const {
  std::vector<Difference> all;
  for (const auto& [name, output] : outputs_) {
    for (auto& [found, sample] : output->finish(limits))
      all.emplace_back(std::move(found)).worst_sample = name_of(sample);
  }
  return all;
}

std::optional<double> OutputError::rms_error() const {
  double worst = 0;
  for (const auto& [name, output] : outputs_) {
    if (!std::isfinite(output->rms_error())) return std::nullopt;
    worst = std::max(worst, output->rms_error());
  }
  return worst;
}

double OutputError::sorted_error(const std::string& output) const {
  return outputs_.at(output)->sorted_error();
}

std::size_t OutputError::batch_of(const Difference& difference) const {
  for (std::size_t number = 0; number < samples_.size(); ++number) {
    if (name_of(number) == difference.worst_sample) return samples_[number].second;
  }
  return 0;
}

}  // namespace trtdyno::tasks
