#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

namespace trtdyno::test {

/// A stationary Gaussian AR(1) series of unit variance, the same on every standard library.
class Noise {
 public:
  Noise(std::uint64_t seed, double correlation)
      : random_(seed), correlation_(correlation), state_(gaussian()) {}

  double next() {
    return state_ = correlation_ * state_ + std::sqrt(1 - correlation_ * correlation_) * gaussian();
  }
  double uniform() { return (static_cast<double>(random_() >> 11U) + 0.5) * 0x1p-53; }

 private:
  double gaussian() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  std::mt19937_64 random_;
  double correlation_;
  double state_;
};

}  // namespace trtdyno::test
