#pragma once

#include <Eigen/Core>

#include <optional>

#include "precision/steps.hpp"

namespace trtdyno::precision {

/// A layer's weights as a matrix with a row for each output channel, whatever its operator. A row
/// holds a kernel for each input channel of its group.
class LayerWeights {
 public:
  using Matrix = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Row = Eigen::Array<float, 1, Eigen::Dynamic>;

  /// Nothing unless the layer is a plain sum over its input's channels.
  struct Form {
    bool transposed = false;  ///< The file has the input channels first.
    Eigen::Index groups = 1;
    ChannelsAt channels = ChannelsAt::second;
    std::size_t inputs = 0;
  };
  static std::optional<Form> form_of(const Node& layer, const GraphIndex& index);

  LayerWeights(const Tensor& stored, Form form);
  Tensor to_tensor() const;

  /// Of a figure for each input channel, the one for each column of `row`.
  Row for_columns(std::span<const float> by_channel, Eigen::Index row) const;
  /// Calls `visit(rows, columns)` for each group, with its rows and for_columns() of them.
  template <class Visit>
  void for_each_group(std::span<const float> by_channel, Visit visit) const {
    const Eigen::Index rows = matrix.rows() / form_.groups;
    for (Eigen::Index first = 0; first < matrix.rows(); first += rows)
      visit(Eigen::seqN(first, rows), for_columns(by_channel, first));
  }
  /// The largest magnitude that reads each input channel.
  std::vector<float> input_peaks() const;

  Matrix matrix;

 private:
  Form form_;
  Shape shape_;
  Eigen::Index kernel_;
};

/// A node's operand.
struct Bias {
  const Node* node;
  int place;
};

/// The constant with an element for each of the layer's outputs, in it or in an Add after it.
std::optional<Bias> bias_of(const Node& layer, const GraphIndex& index, std::int64_t outputs);

inline Eigen::Map<const LayerWeights::Row> as_row(std::span<const float> values) {
  return {values.data(), std::ssize(values)};
}

}  // namespace trtdyno::precision
