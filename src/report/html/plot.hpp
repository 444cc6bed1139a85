#pragma once

#include <span>

#include "core/text.hpp"
#include "trtdyno/result/interval.hpp"

namespace trtdyno::report {

struct Axis {
  std::string label;
  /// It reaches at least this far.
  Interval span;
  /// The values are logarithms to the base 10.
  bool logarithmic = false;
  bool whole_numbers = false;
};

/// The least and the most of `values`, which are not empty.
Interval span_of(std::span<const double> values);

/// One chart, as SVG that the page's style colours. A `kind` is one of that style's classes.
class Plot {
 public:
  Plot(const Axis& x, const Axis& y);

  void box(Interval x, Interval y, std::string_view kind);
  void line(std::span<const double> x, std::span<const double> y, std::string_view kind);
  /// The area between two lines.
  void band(std::span<const double> x, std::span<const double> low, std::span<const double> high);
  void dot(double x, double y, bool large, std::string_view tip, std::string_view kind);
  /// Names a dot, on the side away from the dots that are drawn so far.
  void label(double x, double y, std::string_view text);

  const Interval& x_span() const { return x_; }
  const Interval& y_span() const { return y_; }
  /// A figure. `caption` is text.
  std::string finish(std::string_view title, std::string_view caption) const;

 private:
  double across(double x) const;
  double down(double y) const;
  double room_beside(double x, double y, double direction) const;
  std::string points(std::span<const double> x, std::span<const double> y) const;

  Interval x_;
  Interval y_;
  std::string body_;
  std::vector<std::pair<double, double>> dots_;
  std::vector<std::pair<double, double>> labels_;
};

}  // namespace trtdyno::report
