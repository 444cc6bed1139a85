#pragma once

#include <span>

#include "tasks/padding.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::tasks {

/// How often two rows of scores have the same best one, and how many of the best five.
class Agreement {
 public:
  /// Takes the elements up to `end`. A tensor of hidden channels has no such rows.
  void add(const std::string& name, const Tensor& actual, const Tensor& expected, std::size_t end,
           const Padding& padding);
  void add_to(Difference& found) const;

 private:
  bool has_rows_ = true;
  double rows_ = 0;
  double same_ = 0;
  double shared_ = 0;
};

/// Whether it holds rows that sum to 1, along its last axis or its second.
bool holds_probabilities(const Tensor& tensor);

/// Compares the scores among picked rows, such as detections, whatever their order and number.
class SortedScores {
 public:
  void add(const Tensor& actual, const Tensor& expected);
  /// Over the size of the reference's scores, or of one sure detection if that is more.
  double error() const;

 private:
  double error_squares_ = 0;
  double squares_ = 0;
};

}  // namespace trtdyno::tasks
