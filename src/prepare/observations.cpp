#include "prepare/observations.hpp"

#include "core/cast.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/system.hpp"

namespace trtdyno::prepare {
namespace {

using precision::NumberFormat;

void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& work) {
  static const auto cores = static_cast<std::size_t>(usable_cores());
  in_parallel(count, cores, work);
}

}  // namespace

std::string method_for(const CalibrationOptions& options, const NumberFormat& format) {
  if (!options.method.empty()) return options.method;
  return std::string(options.percentile ? "percentile" : format.calibration_method);
}

Observation::Observation(const Names& values, Reference* reference) : reference_(reference) {
  for (const std::string& value : values) statistics.values[value];
}

void Observation::add_values(const TensorMap& values) {
  std::vector<std::pair<precision::Observed*, const Tensor*>> work;
  for (const auto& [name, tensor] : values) {
    if (const auto found = statistics.values.find(name); found != statistics.values.end())
      work.emplace_back(&found->second, &tensor);
  }
  on_all_cores(work.size(), [&](std::size_t at) { work[at].first->add(*work[at].second); });
}

void Observation::add(const data::Batch& /*batch*/, const TensorMap& outputs) {
  if (reference_ != nullptr) reference_->offer(outputs);
}

Histograms::Histograms(const Names& values) : values_(values), histograms_(values.size()) {
  for (const std::string& value : values) places_.emplace(value, places_.size());
}

void Histograms::add_values(const TensorMap& values) {
  std::vector<std::pair<precision::Histogram*, const Tensor*>> work;
  for (const auto& [name, tensor] : values) {
    if (places_.contains(name)) work.emplace_back(&histograms_[places_.at(name)], &tensor);
  }
  on_all_cores(work.size(),
               [&](std::size_t at) { work[at].first->add(floats_in(*work[at].second)); });
}

precision::Ranges Histograms::ranges(const CalibrationOptions& options,
                                     const NumberFormat& format) const {
  std::vector<double> all(values_.size());
  on_all_cores(all.size(), [&](std::size_t at) {
    all[at] = histograms_[at].range(method_for(options, format),
                                    options.percentile.value_or(kUsualPercentile), format.dtype);
  });
  precision::Ranges finite;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (!histograms_[at].has_non_finite()) finite[values_[at]] = all[at];
  }
  if (finite.empty() && !all.empty())
    reject("every value holds NaN or infinity on the calibration data; check the data");
  return finite;
}

}  // namespace trtdyno::prepare
