#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

namespace trtdyno::stats {

/// A known part, plus unknown weights that are each standard normal beforehand.
struct Linear {
  double known = 0;
  /// What each weight, by its name, is multiplied by.
  std::map<std::string, double> terms;

  void add(const Linear& other, double factor = 1);
};

/// Bayesian linear regression.
class LinearModel {
 public:
  using Weights = std::map<std::string, double>;

  void observe(const Linear& quantity, double value, double standard_error);
  /// The posterior's mean or, with `random`, a draw from it.
  Weights solve(std::mt19937_64* random = nullptr) const;

 private:
  struct Observation {
    Linear quantity;
    double value;
    double standard_error;
  };
  std::vector<Observation> observations_;
  std::vector<std::vector<double>> covariance_;  ///< Its lower triangle.
};

/// A weight that `weights` lacks is zero or, with `random`, is drawn and added.
double value_of(const Linear& quantity, LinearModel::Weights& weights, std::mt19937_64* random);

}  // namespace trtdyno::stats
