#pragma once

#include "precision/regions.hpp"
#include "trtdyno/result/timing.hpp"

// Where a model's time goes, for the search's first guesses.
namespace trtdyno::tuning {

/// Each region's share of a layer profile. Empty if its layers do not tell their nodes.
std::vector<double> time_shares(const std::vector<precision::Block>& blocks,
                                const std::vector<LayerTime>& layers);

/// The size of each region's last layer's result, as a share of all layers' results. Empty unless
/// every layer's multiply-adds are known.
std::vector<double> result_shares(const std::vector<precision::Block>& blocks,
                                  const std::map<std::string, double>& multiply_adds);

}  // namespace trtdyno::tuning
