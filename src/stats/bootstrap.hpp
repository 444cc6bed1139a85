#pragma once

#include <functional>
#include <optional>

#include "stats/quantile.hpp"
#include "trtdyno/result/interval.hpp"

namespace trtdyno::stats {

inline constexpr std::size_t kResamples = 1000;

/// How often each of `count` samples is drawn in the resample with this number. It depends on
/// nothing else, so two models' figures pair up resample by resample.
std::vector<float> resample_weights(std::size_t count, std::size_t number);

/// The statistic in every resample, worked out on all cores.
std::vector<double> resample(
    std::size_t count, const std::function<double(std::span<const float> weights)>& statistic);

/// Around `value`, from its `resampled` values, of which those that are not finite are left out.
/// Each side is the wider of Student's, for so many times their variance, and of the percentiles'.
/// Resamples that lie to one side show a figure such as AP to be biased, so it reaches twice that
/// much further on the other. Nothing for a single sample.
std::optional<Interval> bootstrap_interval(double value, Series resampled, std::size_t count,
                                           double variance_factor);

/// From the statistic's values with each of several like groups left out in turn.
std::optional<Interval> jackknife_interval(double value, Series left_out);

}  // namespace trtdyno::stats
