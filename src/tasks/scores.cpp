#include "tasks/scores.hpp"

#include <cmath>

#include "core/dtype.hpp"
#include "core/text.hpp"
#include "tasks/top_k.hpp"

namespace trtdyno::tasks {
namespace {

constexpr std::size_t kBestFew = 5;
/// More than a box, its score, its class and its keypoints have.
constexpr std::int64_t kMostColumns = 64;

std::vector<double> elements_of(const Tensor& tensor, std::size_t start, std::size_t end,
                                std::size_t step = 1) {
  std::vector<double> values;
  for (std::size_t index = start; index < end; index += step) values.push_back(tensor.get(index));
  return values;
}

bool is_share(double value) { return value >= 0 && value <= 1; }

bool has_score_rows(const std::string& name, std::size_t rank) {
  const auto has_any = [&](std::initializer_list<const char*> words) {
    return std::ranges::any_of(words, [&](const char* word) { return contains(name, word); });
  };
  return rank == 2 ? !has_any({"embed", "hidden", "pool", "feat"})
                   : rank == 3 && has_any({"logit", "score", "prob"});
}

bool sums_to_one(const Tensor& tensor, std::size_t axis) {
  const auto channels = static_cast<std::size_t>(tensor.shape()[axis]);
  const std::size_t inner = element_count(
      {tensor.shape().begin() + static_cast<std::ptrdiff_t>(axis) + 1, tensor.shape().end()});
  std::vector<double> sums(tensor.size() / channels);
  for (std::size_t index = 0; index < tensor.size(); ++index) {
    if (!is_share(tensor.get(index))) return false;
    sums[index / inner / channels * inner + index % inner] += tensor.get(index);
  }
  return std::ranges::all_of(sums, [](double sum) { return std::abs(sum - 1) < 0.01; });
}

}  // namespace

void Agreement::add(const std::string& name, const Tensor& actual, const Tensor& expected,
                    std::size_t end, const Padding& padding) {
  Shape shape = expected.shape();
  while (!shape.empty() && shape.back() == 1) shape.pop_back();
  has_rows_ = has_rows_ && has_score_rows(lowercase(name), shape.size());
  for (std::size_t start = 0; has_rows_ && start < end;
       start += static_cast<std::size_t>(shape.back())) {
    if (padding.covers(start)) continue;
    const std::size_t stop = start + static_cast<std::size_t>(shape.back());
    const auto ours = best_of(elements_of(actual, start, stop), kBestFew);
    const auto theirs = best_of(elements_of(expected, start, stop), kBestFew);
    ++rows_;
    same_ += ours.front() == theirs.front() ? 1 : 0;
    shared_ += static_cast<double>(std::ranges::count_if(
                   ours, [&](std::int64_t place) { return holds(theirs, place); })) /
               static_cast<double>(ours.size());
  }
}

void Agreement::add_to(Difference& found) const {
  if (!has_rows_ || rows_ == 0 || found.nan_count + found.reference_nan_count > 0) return;
  found.top1_agreement = same_ / rows_;
  found.top5_agreement = shared_ / rows_;
}

bool holds_probabilities(const Tensor& tensor) {
  const std::size_t rank = tensor.shape().size();
  return rank > 0 && tensor.size() > 0 &&
         (sums_to_one(tensor, rank - 1) || (rank > 2 && sums_to_one(tensor, 1)));
}

void SortedScores::add(const Tensor& actual, const Tensor& expected) {
  const Shape& shape = expected.shape();
  if (!is_floating(expected.dtype()) || actual.shape().size() != shape.size()) return;
  const bool has_columns =
      shape.size() > 1 && shape.back() == actual.shape().back() && shape.back() <= kMostColumns;
  const auto columns = static_cast<std::size_t>(has_columns ? shape.back() : 1);
  for (std::size_t column = 0; column < columns; ++column) {
    std::array sides{elements_of(actual, column, actual.size(), columns),
                     elements_of(expected, column, expected.size(), columns)};
    if (!std::ranges::all_of(sides[0], is_share) || !std::ranges::all_of(sides[1], is_share))
      continue;
    const std::size_t rows = std::max(sides[0].size(), sides[1].size());
    for (std::vector<double>& side : sides) {
      std::ranges::sort(side, std::greater());
      side.resize(rows);
    }
    for (std::size_t row = 0; row < rows; ++row) {
      error_squares_ += std::pow(sides[0][row] - sides[1][row], 2);
      squares_ += std::pow(sides[1][row], 2);
    }
  }
}

double SortedScores::error() const { return std::sqrt(error_squares_ / std::max(squares_, 1.0)); }

}  // namespace trtdyno::tasks
