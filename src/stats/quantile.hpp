#pragma once

#include <span>
#include <vector>

namespace trtdyno::stats {

using Series = std::span<const double>;

std::vector<double> sorted_copy(Series values);

/// Interpolates between order statistics, as NumPy does by default. `sorted` is not empty.
double quantile(Series sorted, double p);

double median(Series values);
double mean(Series values);
/// With Bessel's correction; zero for fewer than two values.
double variance(Series values);

/// The factor that turns a standard error with so many degrees of freedom into a half-width.
double student_factor(std::size_t degrees_of_freedom, double confidence = 0.95);

}  // namespace trtdyno::stats
