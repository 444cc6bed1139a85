#pragma once

#include "trtdyno/result.hpp"

// Each gives HTML, which is empty where there is nothing to show.
namespace trtdyno::report {

std::string latency_charts(const Distribution& latency);
/// `seconds` is zero if the readings' times are not known.
std::string power_chart(const std::vector<double>& watts, double seconds,
                        std::optional<double> idle_w);
std::string comparison_chart(const std::vector<Comparison>& comparisons);
std::string sweep_charts(const std::vector<Result>& results);
std::string layer_chart(std::vector<LayerTime> layers);
std::string front_charts(const std::vector<Result>& results, const Tuning& tuning);

}  // namespace trtdyno::report
