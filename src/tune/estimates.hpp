#pragma once

#include <array>

#include "stats/linear_model.hpp"
#include "tune/space.hpp"

namespace trtdyno::tuning {

/// One guess at what each choice does, with one 8-bit type. Cost is the objective, as a share of
/// FP32's. Harm is the outputs' relative mean square error, which adds up over regions.
struct Effects {
  using Table = std::vector<std::array<double, kStyles>>;
  Table cost;
  Table harm;
  /// Of a change of type between each region and the next.
  std::vector<double> boundary_costs;
  double thorough_cost = 0;

  double cost_of(const Variant& variant) const;
  double harm_of(const Variant& variant) const;
};

bool needs_boundary(Style one, Style next);
double harm_of(const Loss& loss);
/// By name, from the chain of paired timings. A failed trial has none.
std::map<std::string, double> chained_costs(const std::vector<Attempt>& attempts);

/// What the trials so far say of the choices. It starts from the plain variants' profiles and the
/// regions' sensitivities, and regions of one group share what is learnt.
class Estimates {
 public:
  Estimates(const Space& space, const std::vector<Attempt>& attempts);

  /// The best guess or, with `random`, one that is as likely as the trials make it.
  Effects effects(const std::string& narrow, std::mt19937_64* random = nullptr) const;

 private:
  struct Plain {
    std::vector<double> costs;
    double harm = 0;
  };
  void add_plain(const Attempt& attempt, double cost);
  const Plain& plain_for(Style style, const std::string& narrow) const;
  stats::Linear cost_in(std::size_t region, Style style, const std::string& narrow) const;
  stats::Linear harm_in(std::size_t region, Style style, const std::string& narrow) const;
  stats::Linear boundary_after(std::size_t region) const;
  stats::Linear thorough() const;
  stats::Linear cost_of(const Variant& variant) const;

  const Space& space_;
  std::map<std::string, Plain> plains_;
  double sensitivity_ = 0;
  double usual_cost_ = 1;
  stats::LinearModel costs_;
  stats::LinearModel harms_;
};

}  // namespace trtdyno::tuning
