// Applies the smoothing that calibration chose.
#include "core/cast.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "precision/editor.hpp"
#include "precision/layer_weights.hpp"

namespace trtdyno::precision {
namespace {

class Smoother {
 public:
  Smoother(Graph& graph, Plan& plan, HalfNodes& halves)
      : plan_(plan), editor_(graph, plan, halves), index_(editor_.index()) {}

  void run() {
    for (const auto& [value, factors] : plan_.smoothing) smooth(value, factors);
    editor_.commit();
  }

 private:
  void smooth(const std::string& value, const std::vector<float>& factors) {
    const std::vector<const Node*> layers = layers_reading(value, factors.size());
    if (layers.empty() || !plan_.ranges.contains(smoothed_name(value))) return;
    const bool for_all = layers.size() == index_.readers(value).size() && !index_.is_output(value);
    const std::string name = for_all && fold_into_norm(value, factors)
                                 ? value
                                 : add_gain(value, factors, *layers.front());
    plan_.ranges[name] = plan_.ranges.at(smoothed_name(value));
    if (plan_.means.contains(value) && plan_.means.at(value).size() == factors.size()) {
      std::vector<float> means = plan_.means.at(value);
      std::ranges::transform(means, factors, means.begin(), std::divides());
      plan_.means[name] = std::move(means);
    }
    for (const Node* layer : layers) {
      const LayerWeights::Form form =
          LayerWeights::form_of(*layer, index_).value_or(LayerWeights::Form{});
      editor_.change_constant(*layer, 1, [form, factors](const Tensor& stored) {
        LayerWeights weights(stored, form);
        weights.for_each_group(factors, [&](auto rows, const LayerWeights::Row& gains) {
          weights.matrix(rows, Eigen::placeholders::all).rowwise() *= gains;
        });
        return weights.to_tensor();
      });
      set_input(*layer, 0, name);
    }
  }

  /// The main graph's quantised layers.
  std::vector<const Node*> layers_reading(const std::string& value, std::size_t channels) const {
    std::vector<const Node*> layers;
    for (const Node* reader : index_.readers(value)) {
      const auto form = LayerWeights::form_of(*reader, index_);
      if (!form || reader->input(0) != value || !plan_.nodes.at(key_of(*reader)).quantised ||
          !editor_.is_in_main_graph(reader))
        continue;
      if (form->inputs != channels)
        reject(
            "the calibration rescales {}, which this model does not allow; calibrate again, with "
            "--calib and another --calib-cache",
            quote(value));
      layers.push_back(reader);
    }
    return layers;
  }

  /// The place of an operand that is a vector of constants.
  std::optional<int> vector_operand(const Node& node, std::size_t size) const {
    for (int place = node.input_size() - 1; place >= 0; --place) {
      if (is_vector(node.input(place), size)) return place;
    }
    return std::nullopt;
  }

  bool is_vector(const std::string& value, std::size_t size) const {
    const onnx::TensorProto* const constant = index_.constant(value);
    return constant != nullptr && constant->dims_size() == 1 && index_.count(value) == size;
  }

  /// A norm ends with a gain and perhaps a bias for each channel, as one operator or spelled out.
  bool fold_into_norm(const std::string& value, const std::vector<float>& factors) {
    const Node* node = index_.producer(value);
    if (!is_op(index_.readers(value).front(), {"MatMul", "Gemm"})) return false;
    std::vector<std::pair<const Node*, int>> operands;
    if (const auto bias =
            is_op(node, {"Add"}) ? vector_operand(*node, factors.size()) : std::nullopt) {
      operands.emplace_back(node, *bias);
      const std::string& scaled = node->input(1 - *bias);
      if (index_.readers(scaled).size() != 1 || index_.is_output(scaled)) return false;
      node = index_.producer(scaled);
    }
    if (is_op(node, {"LayerNormalization", "RMSNormalization"})) {
      for (int place = 1; place < node->input_size() && !node->input(place).empty(); ++place) {
        if (!is_vector(node->input(place), factors.size())) return false;
        operands.emplace_back(node, place);
      }
    } else if (const auto gain =
                   is_op(node, {"Mul"}) ? vector_operand(*node, factors.size()) : std::nullopt) {
      operands.emplace_back(node, *gain);
    } else {
      return false;
    }
    for (const auto& [owner, place] : operands)
      editor_.change_constant(*owner, place, [factors](Tensor vector) {
        std::ranges::transform(floats_in(vector), factors, floats_in(vector).begin(),
                               std::divides());
        return vector;
      });
    return true;
  }

  /// TensorRT fuses it with the Q that follows.
  std::string add_gain(const std::string& value, const std::vector<float>& factors,
                       const Node& first_reader) {
    Shape shape{std::ssize(factors)};
    shape.resize(static_cast<std::size_t>(weights_of(first_reader, index_)->dims_size()) - 1, 1);
    Tensor gains(DType::float32, shape);
    std::ranges::transform(factors, floats_in(gains).begin(),
                           [](float factor) { return 1 / factor; });
    return editor_.multiply(value, std::move(gains), first_reader);
  }

  Plan& plan_;
  Editor editor_;
  const GraphIndex& index_;
};

}  // namespace

void apply_smoothing(Graph& graph, Plan& plan, HalfNodes& halves) {
  if (!plan.smoothing.empty()) Smoother(graph, plan, halves).run();
}

}  // namespace trtdyno::precision
