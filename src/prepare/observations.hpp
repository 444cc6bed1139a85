#pragma once

#include <set>

#include "graph/graph.hpp"
#include "precision/channel_histograms.hpp"
#include "precision/formats.hpp"
#include "precision/statistics.hpp"
#include "prepare/reference.hpp"

namespace trtdyno::prepare {

// The tasks that watch the values inside a model.

inline constexpr double kUsualPercentile = 99.99;

std::string method_for(const CalibrationOptions& options, const precision::NumberFormat& format);

/// Of the values that are split into heads, counted from the end.
using TokenAxes = std::map<std::string, int>;

class Histograms final : public tasks::Task {
 public:
  /// With `by_channel`, those of the graph's `values` that may be rescaled are counted so too.
  Histograms(const graph::Graph& graph, const Names& values, bool by_channel);

  void add_values(const data::Batch& batch, const TensorMap& values) override;
  void add(const data::Batch& batch, const TensorMap& /*outputs*/) override {
    samples_ += batch.samples.size();
  }

  std::size_t samples() const { return samples_; }
  /// Makes them what they would be in the equalised graph, and adds the smoothed values.
  void rescale(const precision::Divisors& equalised, const precision::Divisors& smoothing);
  precision::Ranges ranges(const CalibrationOptions& options,
                           const precision::NumberFormat& format) const;

 private:
  TokenAxes token_axes_;
  /// A convolution reads the padding too.
  std::set<std::string> convolved_;
  std::map<std::string, precision::Histogram> histograms_;
  std::map<std::string, precision::ChannelHistograms> by_channel_;
  std::size_t samples_ = 0;
};

class Observation final : public tasks::Task {
 public:
  /// Unless they are null, `reference` gets the outputs, and `histograms` all that it does.
  Observation(const Names& values, Reference* reference, Histograms* histograms);

  void add_values(const data::Batch& batch, const TensorMap& values) override;
  void add(const data::Batch& batch, const TensorMap& outputs) override;

  precision::Statistics statistics;

 private:
  Reference* reference_;
  Histograms* histograms_;
};

}  // namespace trtdyno::prepare
