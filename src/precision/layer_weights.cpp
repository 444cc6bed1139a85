#include "precision/layer_weights.hpp"

#include "core/cast.hpp"

namespace trtdyno::precision {
namespace {

/// Swaps the first two axes of [rows, columns, kernel].
void swap_axes(const float* from, float* to, Eigen::Index rows, Eigen::Index columns,
               Eigen::Index kernel) {
  // More rows of a usual width would push one another out of the cache.
  constexpr Eigen::Index kTile = 8;
  for (Eigen::Index first = 0; first < rows; first += kTile) {
    const Eigen::Index end = std::min(first + kTile, rows);
    for (Eigen::Index column = 0; column < columns; ++column) {
      for (Eigen::Index at = 0; at < kernel; ++at) {
        for (Eigen::Index row = first; row < end; ++row)
          to[(column * rows + row) * kernel + at] = from[(row * columns + column) * kernel + at];
      }
    }
  }
}

}  // namespace

std::optional<LayerWeights::Form> LayerWeights::form_of(const Node& layer,
                                                        const GraphIndex& index) {
  const std::optional<std::int64_t> axis = channel_axis(layer, index);
  if (!axis) return std::nullopt;
  const onnx::TensorProto& weights = *weights_of(layer, index);
  const bool is_product = is_op(&layer, {"MatMul", "Gemm"});
  const std::int64_t groups = int_attribute(layer, "group", 1);
  if ((is_product && weights.dims_size() != 2) || int_attribute(layer, "transA", 0) != 0 ||
      index.count(layer.input(1)) == 0U || groups < 1 || (groups > 1 && *axis == 1) ||
      weights.dims(0) % groups != 0)
    return std::nullopt;
  return Form{*axis == 1, groups, is_product ? ChannelsAt::last : ChannelsAt::second,
              static_cast<std::size_t>(groups * weights.dims(*axis == 1 ? 0 : 1))};
}

LayerWeights::LayerWeights(const Tensor& stored, Form form)
    : form_(form),
      shape_(stored.shape()),
      kernel_(static_cast<Eigen::Index>(stored.size()) / shape_[0] / shape_[1]) {
  const Eigen::Index rows = shape_[form.transposed ? 1 : 0];
  matrix.resize(rows, static_cast<Eigen::Index>(stored.size()) / rows);
  if (form.transposed) {
    swap_axes(floats_in(stored).data(), matrix.data(), shape_[0], shape_[1], kernel_);
  } else {
    std::ranges::copy(floats_in(stored), matrix.data());
  }
}

Tensor LayerWeights::to_tensor() const {
  Tensor stored(DType::float32, shape_);
  if (form_.transposed) {
    swap_axes(matrix.data(), floats_in(stored).data(), shape_[1], shape_[0], kernel_);
  } else {
    std::copy_n(matrix.data(), matrix.size(), floats_in(stored).data());
  }
  return stored;
}

LayerWeights::Row LayerWeights::for_columns(std::span<const float> by_channel,
                                            Eigen::Index row) const {
  const Eigen::Index depth = matrix.cols() / kernel_;
  const Eigen::Index first = row / (matrix.rows() / form_.groups) * depth;
  Row columns(matrix.cols());
  for (Eigen::Index at = 0; at < columns.size(); ++at)
    columns[at] = by_channel[static_cast<std::size_t>(first + at / kernel_)];
  return columns;
}

std::vector<float> LayerWeights::input_peaks() const {
  std::vector<float> peaks;
  const Eigen::Index rows = matrix.rows() / form_.groups;
  for (Eigen::Index first = 0; first < matrix.rows(); first += rows) {
    Row columns = Row::Zero(matrix.cols());
    for (Eigen::Index row = first; row < first + rows; ++row)
      columns = columns.max(matrix.row(row).abs());
    for (Eigen::Index at = 0; at < columns.size(); at += kernel_)
      peaks.push_back(columns.segment(at, kernel_).maxCoeff());
  }
  return peaks;
}

std::optional<Bias> bias_of(const Node& layer, const GraphIndex& index, std::int64_t outputs) {
  const auto fits = [&](const std::string& value) {
    const onnx::TensorProto* const constant = index.constant(value);
    return constant != nullptr && constant->dims_size() == 1 && constant->dims(0) == outputs;
  };
  if (!is_op(&layer, {"MatMul"})) {
    for (const char* factor : {"alpha", "beta"}) {
      const onnx::AttributeProto* const given = graph::find_attribute(layer, factor);
      if (given != nullptr && given->f() != 1) return std::nullopt;
    }
    const bool has_one =
        layer.input_size() > 2 && fits(layer.input(2)) && !is_op(&layer, {"ConvTranspose"});
    return has_one ? std::optional(Bias{&layer, 2}) : std::nullopt;
  }
  const auto& readers = index.readers(layer.output(0));
  if (readers.size() != 1 || !is_op(readers.front(), {"Add"}) || index.is_output(layer.output(0)))
    return std::nullopt;
  const int place = readers.front()->input(0) == layer.output(0) ? 1 : 0;
  return fits(readers.front()->input(place)) ? std::optional(Bias{readers.front(), place})
                                             : std::nullopt;
}

}  // namespace trtdyno::precision
