// Rounding a layer's weights shifts the mean of its output, which its bias can take back (Nagel and
// others, 2019).
#include "core/cast.hpp"
#include "core/parallel.hpp"
#include "precision/editor.hpp"
#include "precision/layer_weights.hpp"

namespace trtdyno::precision {
namespace {

Tensor corrected(Tensor bias, const LayerWeights& weights, const std::vector<float>& means,
                 const Plan& plan) {
  weights.for_each_group(means, [&](auto rows, const LayerWeights::Row& columns) {
    for (Eigen::Index row = rows.first(); row < rows.first() + rows.size(); ++row) {
      const auto own = weights.matrix.row(row);
      const float scale = scale_for(own.abs().maxCoeff(), plan);
      floats_in(bias)[static_cast<std::size_t>(row)] -=
          (((own / scale).rint() * scale - own) * columns).sum();
    }
  });
  return bias;
}

}  // namespace

void correct_biases(Graph& graph, Plan& plan, HalfNodes& halves) {
  Editor editor(graph, plan, halves);
  const GraphIndex& index = editor.index();
  std::vector<std::tuple<const Node*, LayerWeights::Form, Bias>> layers;
  for (const Node& node : graph.proto().graph().node()) {
    const auto form = LayerWeights::form_of(node, index);
    if (!form || !plan.nodes.at(key_of(node)).quantised || !plan.means.contains(node.input(0)) ||
        plan.means.at(node.input(0)).size() != form->inputs)
      continue;
    if (const auto bias =
            bias_of(node, index, weights_of(node, index)->dims(form->transposed ? 1 : 0)))
      layers.emplace_back(&node, *form, *bias);
  }
  std::vector<Tensor> biases(layers.size(), Tensor(DType::float32, {}));
  on_all_cores(layers.size(), [&](std::size_t at) {
    const auto& [node, form, bias] = layers[at];
    biases[at] = corrected(graph.read(*index.constant(bias.node->input(bias.place))),
                           {graph.read(*weights_of(*node, index)), form},
                           plan.means.at(node->input(0)), plan);
  });
  for (std::size_t at = 0; at < layers.size(); ++at) {
    const auto [owner, place] = std::get<Bias>(layers[at]);
    set_input(*owner, place,
              editor.add_constant(owner->input(place) + "_corrected", std::move(biases[at])));
  }
}

}  // namespace trtdyno::precision
