#include "precision/equalise.hpp"

#include <cmath>

#include "core/cast.hpp"
#include "core/fail.hpp"
#include "precision/steps.hpp"

namespace trtdyno::precision {
namespace {

// A channel that is quiet in a few samples, or that little depends on, is not raised without limit.
constexpr float kQuietestValue = 4;
constexpr float kQuietestWeight = 16;

/// A convolution, and those that read its channels through operators that commute with a gain.
struct Link {
  const Node* source = nullptr;
  std::vector<const Node*> readers;
  Names values;
};

bool owns_weights(const Node& node, const GraphIndex& index) {
  const auto owns = [&](const std::string& input) {
    return index.constant(input) != nullptr && index.is_float(input) &&
           index.readers(input).size() == 1 && !index.is_output(input);
  };
  return is_op(&node, {"Conv"}) && node.input_size() > 1 &&
         std::all_of(node.input().begin() + 1, node.input().end(), owns) &&
         index.constant(node.input(1))->dims_size() > 2 && index.count(node.input(1)) > 0U;
}

bool gather_readers(const std::string& value, const GraphIndex& index, Link& link) {
  link.values.push_back(value);
  return !index.is_output(value) &&
         std::ranges::all_of(index.readers(value), [&](const Node* reader) {
           if (is_op(reader, {"Relu", "LeakyRelu", "MaxPool", "AveragePool"}))
             return gather_readers(reader->output(0), index, link);
           link.readers.push_back(reader);
           return owns_weights(*reader, index) && int_attribute(*reader, "group", 1) == 1;
         });
}

std::optional<Link> link_from(const Node* node, const GraphIndex& index) {
  Link link{node};
  const bool whole =
      node != nullptr && owns_weights(*node, index) && gather_readers(node->output(0), index, link);
  return whole && !link.readers.empty() ? std::optional(link) : std::nullopt;
}

/// Visits each run of a tensor's elements that shares its first two indices.
template <class Visit>
void for_each_kernel(Tensor& tensor, Visit visit) {
  const Shape& shape = tensor.shape();
  const auto columns = static_cast<std::size_t>(shape.size() > 1 ? shape[1] : 1);
  const std::size_t size = tensor.size() / columns / static_cast<std::size_t>(shape[0]);
  for (std::size_t kernel = 0; kernel * size < tensor.size(); ++kernel)
    visit(kernel / columns, kernel % columns, floats_in(tensor).subspan(kernel * size, size));
}

/// How much of its filters' ranges each input channel uses, squared and summed.
void add_weight_power(Tensor weights, std::vector<float>& power) {
  const std::size_t filter = weights.size() / static_cast<std::size_t>(weights.shape()[0]);
  float peak = 0;
  for_each_kernel(weights, [&](std::size_t row, std::size_t column, std::span<float> kernel) {
    if (column == 0) peak = peak_of(floats_in(weights).subspan(row * filter, filter));
    for (const float weight : kernel)
      power.at(column) += peak > 0 ? weight / peak * (weight / peak) : 0;
  });
}

float middle_of(std::vector<float> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::vector<float> divisors_for(const Link& link, const Graph& model, const GraphIndex& index,
                                const Statistics& statistics) {
  const auto channels = static_cast<std::size_t>(index.constant(link.source->input(1))->dims(0));
  std::vector<float> peaks(channels);
  std::vector<float> power(channels);
  for (const Node* reader : link.readers) {
    const Observed* const seen = statistics.find(reader->input(0));
    if (seen == nullptr || seen->channel_peaks.size() != channels) return {};
    std::ranges::transform(peaks, seen->channel_peaks, peaks.begin(), std::ranges::max);
    add_weight_power(model.read(*index.constant(reader->input(1))), power);
  }
  const float usual_peak = middle_of(peaks);
  const float usual_power = middle_of(power);
  if (!std::isnormal(usual_peak) || !std::isnormal(usual_power)) return {};
  std::ranges::transform(peaks, power, peaks.begin(), [&](float peak, float own) {
    return std::sqrt(std::max(peak / usual_peak, 1 / kQuietestValue) /
                     std::max(std::sqrt(own / usual_power), 1 / kQuietestWeight));
  });
  return peaks;
}

}  // namespace

Divisors choose_divisors(const Graph& graph, const Statistics& statistics) {
  const GraphIndex index(graph);
  Divisors divisors;
  for (const Node& node : graph.proto().graph().node()) {
    const std::optional<Link> link = link_from(&node, index);
    if (!link) continue;
    if (std::vector<float> found = divisors_for(*link, graph, index, statistics); !found.empty())
      divisors[node.output(0)] = std::move(found);
  }
  return divisors;
}

Names values_to_equalise(const Graph& graph) {
  const GraphIndex index(graph);
  Names values;
  for (const Node& node : graph.proto().graph().node()) {
    if (const std::optional<Link> link = link_from(&node, index))
      values.insert(values.end(), link->values.begin(), link->values.end());
  }
  return values;
}

Divisors rescaled_values(const Graph& graph, const Divisors& divisors) {
  const GraphIndex index(graph);
  Divisors values;
  for (const auto& [value, factors] : divisors) {
    const Link link = link_from(index.producer(value), index).value_or(Link{});
    for (const std::string& name : link.values) values[name] = factors;
  }
  return values;
}

Graph equalise(Graph graph, const Divisors& divisors) {
  const GraphIndex index(graph);
  for (const auto& [value, factors] : divisors) {
    const std::optional<Link> link = link_from(index.producer(value), index);
    if (!link || index.constant(link->source->input(1))->dims(0) != std::ssize(factors))
      reject(
          "the calibration rescales {}, which this model does not allow; calibrate again, with "
          "--calib and another --calib-cache",
          quote(value));
    const auto rescale = [&](const std::string& name, bool divide) {
      auto& stored = const_cast<onnx::TensorProto&>(*index.constant(name));
      graph.derive(stored, stored, DType::float32, [divide, by = factors](Tensor tensor) {
        for_each_kernel(tensor, [&](std::size_t row, std::size_t column, std::span<float> kernel) {
          const float factor = divide ? 1 / by.at(row) : by.at(column);
          for (float& weight : kernel) weight *= factor;
        });
        return tensor;
      });
    };
    for (int input = 1; input < link->source->input_size(); ++input)
      rescale(link->source->input(input), true);
    for (const Node* reader : link->readers) rescale(reader->input(1), false);
  }
  return graph;
}

}  // namespace trtdyno::precision
