#include "stats/linear_model.hpp"

#include <cmath>

namespace trtdyno::stats {
namespace {

using Matrix = std::vector<std::vector<double>>;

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

/// Gaussian elimination, which needs no pivoting on a positive definite matrix.
std::vector<double> solve_system(Matrix matrix, std::vector<double> right) {
  const std::size_t size = right.size();
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    for (std::size_t row = 0; row < size; ++row) {
      const double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
      for (std::size_t column = pivot; column < size; ++column)
        matrix[row][column] -= factor * matrix[pivot][column];
      right[row] -= factor * right[pivot];
    }
  }
  for (std::size_t row = 0; row < size; ++row) right[row] /= matrix[row][row];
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
  for (std::size_t at = 0; at + 1 < row.size(); ++at) covariance_[at].push_back(row[at]);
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
