#include "stats/linear_model.hpp"

#include <Eigen/Cholesky>

namespace trtdyno::stats {
namespace {

double normal(std::mt19937_64* random) {
  return random != nullptr ? std::normal_distribution()(*random) : 0;
}

double dot(const Linear& a, const Linear& b) {
  double sum = 0;
  for (const auto& [name, factor] : a.terms) {
    if (const auto other = b.terms.find(name); other != b.terms.end())
      sum += factor * other->second;
  }
  return sum;
}

/// `lower` has the rows of a positive definite matrix, each up to the diagonal.
std::vector<double> solve_system(const std::vector<std::vector<double>>& lower,
                                 std::vector<double> right) {
  const Eigen::Index size = std::ssize(right);
  if (size == 0) return right;
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(size, size);
  for (const std::vector<double>& row : lower)
    std::ranges::copy(row, matrix.row(std::ssize(row) - 1).begin());
  Eigen::Map<Eigen::VectorXd> unknowns(right.data(), size);
  matrix.ldlt().solveInPlace(unknowns);
  return right;
}

}  // namespace

void Linear::add(const Linear& other, double factor) {
  known += factor * other.known;
  for (const auto& [name, term] : other.terms) terms[name] += factor * term;
}

void LinearModel::observe(const Linear& quantity, double value, double standard_error) {
  observations_.push_back({quantity, value, standard_error});
  std::vector<double>& row = covariance_.emplace_back();
  for (const Observation& other : observations_) row.push_back(dot(quantity, other.quantity));
  row.back() += standard_error * standard_error;
}

// A draw from the prior, corrected by the observations with fresh noise, is a draw from the
// posterior (Matheron's rule).
LinearModel::Weights LinearModel::solve(std::mt19937_64* random) const {
  Weights weights;
  std::vector<double> misses;
  for (const auto& [quantity, value, error] : observations_)
    misses.push_back(value + error * normal(random) - value_of(quantity, weights, random));
  const std::vector<double> pulls = solve_system(covariance_, misses);
  for (std::size_t at = 0; at < pulls.size(); ++at) {
    for (const auto& [name, factor] : observations_[at].quantity.terms)
      weights[name] += pulls[at] * factor;
  }
  return weights;
}

double value_of(const Linear& quantity, LinearModel::Weights& weights, std::mt19937_64* random) {
  double sum = quantity.known;
  for (const auto& [name, factor] : quantity.terms) {
    const auto [weight, is_new] = weights.try_emplace(name);
    if (is_new) weight->second = normal(random);
    sum += factor * weight->second;
  }
  return sum;
}

}  // namespace trtdyno::stats
