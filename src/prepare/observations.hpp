#pragma once

#include "precision/formats.hpp"
#include "precision/histogram.hpp"
#include "precision/statistics.hpp"
#include "prepare/reference.hpp"

namespace trtdyno::prepare {

// The tasks that watch the values inside a model.

inline constexpr double kUsualPercentile = 99.99;

std::string method_for(const CalibrationOptions& options, const precision::NumberFormat& format);

class Observation final : public tasks::Task {
 public:
  /// `reference`, unless it is null, gets the outputs.
  Observation(const Names& values, Reference* reference);

  void add_values(const data::Batch& batch, const TensorMap& values) override;
  void add(const data::Batch& batch, const TensorMap& outputs) override;

  precision::Statistics statistics;

 private:
  Reference* reference_;
};

/// Of the values that are split into heads, counted from the end.
using TokenAxes = std::map<std::string, int>;

class Histograms final : public tasks::Task {
 public:
  /// A value in `smoothing` is also counted once its channels are divided.
  Histograms(const Names& values, const precision::Divisors& smoothing,
             const precision::ChannelTable& channels, TokenAxes token_axes);

  void add_values(const data::Batch& batch, const TensorMap& values) override;
  void add(const data::Batch& batch, const TensorMap& /*outputs*/) override {
    samples_ += batch.samples.size();
  }

  std::size_t samples() const { return samples_; }
  precision::Ranges ranges(const CalibrationOptions& options,
                           const precision::NumberFormat& format) const;

 private:
  const precision::Divisors& smoothing_;
  const precision::ChannelTable& channels_;
  TokenAxes token_axes_;
  std::map<std::string, precision::Histogram> histograms_;
  std::size_t samples_ = 0;
};

}  // namespace trtdyno::prepare
