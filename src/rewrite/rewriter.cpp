#include "rewrite/rewriter.hpp"

#include "core/dtype.hpp"
#include "graph/scopes.hpp"
#include "graph/slice.hpp"
#include "graph/traversal.hpp"
#include "rewrite/prune.hpp"

namespace trtdyno::rewrite {
namespace {

/// Rules that undo each other would never end.
constexpr std::size_t kDeepestRules = 48;

std::int64_t opset_for_aim(const Graph& graph, const Aim& aim) {
  return std::min(graph::opset_of(graph.proto()),
                  aim.target ? aim.target->newest_opset() : INT_MAX);
}

/// A Constant may hold its numbers in several kinds of attribute.
void hold_as_tensor(onnx::AttributeProto& value) {
  const bool real = value.name().starts_with("value_float");
  if (!real && !value.name().starts_with("value_int")) return;
  onnx::TensorProto tensor;
  tensor.set_data_type(real ? onnx::TensorProto::FLOAT : onnx::TensorProto::INT64);
  *tensor.mutable_float_data() = value.floats();
  *tensor.mutable_int64_data() = value.ints();
  if (value.name().ends_with('s')) {
    tensor.add_dims(value.floats_size() + value.ints_size());
  } else {
    real ? tensor.add_float_data(value.f()) : tensor.add_int64_data(value.i());
  }
  value = onnx::MakeAttribute("value", tensor);
}

}  // namespace

Rewriter::Rewriter(Graph& work, const std::vector<Rule>& rules, const Aim& aim,
                   Evaluator& evaluator)
    : Facts(work, evaluator, {opset_for_aim(work, aim), graph::opset_of(work.proto())}),
      work_(work),
      rules_(rules),
      aim_(aim),
      source_opset_(graph::opset_of(work.proto())),
      opset_(opset_for_aim(work, aim)) {
  graph::for_each_name(*work.proto().mutable_graph(),
                       [&](const std::string& name) { names_[name]; });
  graph::for_each_graph(work.proto(), [&](const onnx::GraphProto& scope) {
    for (const auto& output : scope.output()) outputs_.insert(output.name());
    for (const Node& node : scope.node()) {
      names_[node.name()];
      for (const std::string& output : node.output()) readers_.try_emplace(output);
      for (const std::string& input : node.input()) ++readers_[input];
    }
  });
}

Changes Rewriter::run(Graph& graph, const std::vector<Rule>& rules, const Aim& aim,
                      Evaluator& evaluator) {
  Graph work = graph;
  Rewriter rewriter(work, rules, aim, evaluator);
  rewriter.sweep(*work.proto().mutable_graph());
  if (rewriter.changes_.rewrites.empty()) return {};
  for (auto& imported : *work.proto().mutable_opset_import()) {
    if (graph::plain_domain(imported.domain()).empty()) imported.set_version(rewriter.opset_);
  }
  work.proto().set_ir_version(std::max(work.proto().ir_version(), graph::kIrWithConstants));
  prune(work, aim);
  graph = std::move(work);
  return std::move(rewriter.changes_);
}

void Rewriter::sweep(onnx::GraphProto& scope) {
  onnx::GraphProto* const outer = std::exchange(scope_, &scope);
  std::vector<Frame> outer_frames = std::exchange(frames_, {});
  for (const auto& input : scope.input()) add_input(input, outer == nullptr);
  for (const auto& tensor : scope.initializer()) Facts::add_constant(tensor.name(), tensor);
  google::protobuf::RepeatedPtrField<Node> nodes;
  nodes.Swap(scope.mutable_node());
  for (Node& node : nodes) visit(std::move(node));
  scope_ = outer;
  frames_ = std::move(outer_frames);
}

void Rewriter::visit(Node node) {
  for (std::string& input : *node.mutable_input()) input = resolve(input);
  if (is_op(&node, {"Constant"}) && node.attribute_size() == 1)
    hold_as_tensor(*node.mutable_attribute(0));
  if (const auto* const value = find_attribute(node, "value");
      is_op(&node, {"Constant"}) && value != nullptr && node.output_size() == 1) {
    const Node& kept = *scope_->add_node() = std::move(node);
    Facts::add_constant(kept.output(0), find_attribute(kept, "value")->t());
    return;
  }
  add_node(node);
  if (node.output().empty() || frames_.size() > kDeepestRules || !offer(node))
    emit(std::move(node));
}

bool Rewriter::offer(const Node& node) {
  for (const Rule& rule : rules_) {
    frames_.push_back({&node});
    rule.apply(node, *this);
    const Frame done = frames_.back();
    frames_.pop_back();
    if (!done.replaced) continue;
    // What tidies a rule's own nodes is part of that rule.
    if (frames_.empty() || !done.exact) changes_.add({std::string(rule.name), 1, done.exact});
    return true;
  }
  return false;
}

void Rewriter::emit(Node node) {
  Node& kept = *scope_->add_node() = std::move(node);
  for (const std::string& output : kept.output()) producers_[output] = &kept;
  if (!frames_.empty()) {
    const Node& old = *frames_.front().node;
    changes_.origins[graph::label_of(kept)] = {graph::label_of(old), old.op_type()};
  }
  const std::vector<onnx::GraphProto*> inner = graph::subgraphs_of(kept);
  for (onnx::GraphProto* scope : inner) sweep(*scope);
  if (!inner.empty()) add_node(kept);
}

const std::string& Rewriter::resolve(const std::string& value) const {
  const auto found = aliases_.find(value);
  return found == aliases_.end() ? value : found->second;
}

const Node* Rewriter::producer(const std::string& value) const {
  const auto found = producers_.find(value);
  return found == producers_.end() || value.empty() ? nullptr : found->second;
}

const Node* Rewriter::made_by(const std::string& value,
                              std::initializer_list<std::string_view> types) const {
  const Node* const node = producer(value);
  return is_op(node, types) && !node->input().empty() && !is_named(*node) ? node : nullptr;
}

std::size_t Rewriter::count_readers(const std::string& value) const {
  return outputs_.count(value) + (readers_.contains(value) ? readers_.at(value) : 1);
}

bool Rewriter::is_named(const Node& node) const {
  return aim_.names(node.name()) || aim_.names(node.op_type()) ||
         std::ranges::any_of(node.output(), std::bind_front(&Aim::names, &aim_));
}

std::string Rewriter::fresh_name(const std::string& kind) {
  const std::string wanted = graph::key_of(*frames_.front().node) + "_" + kind;
  std::string name = wanted;
  while (!names_.try_emplace(name).second)
    name = wanted + "_" + std::to_string(++names_[wanted] + 1);
  return name;
}

Names Rewriter::add_several(const std::string& op_type, Names inputs, Attributes attributes,
                            int outputs) {
  while (!inputs.empty() && inputs.back().empty()) inputs.pop_back();
  Node node = graph::make_node(op_type, inputs, fresh_name(op_type));
  while (node.output_size() < outputs) node.add_output(fresh_name(op_type));
  for (onnx::AttributeProto& one : attributes) *node.add_attribute() = std::move(one);
  Names made(node.output().begin(), node.output().end());
  visit(std::move(node));
  for (std::string& value : made) value = resolve(value);
  return made;
}

std::string Rewriter::add(const std::string& op_type, Names inputs, Attributes attributes) {
  return add_several(op_type, std::move(inputs), std::move(attributes), 1).front();
}

onnx::TensorProto& Rewriter::new_constant() {
  onnx::TensorProto& tensor = *scope_->add_initializer();
  tensor.set_name(fresh_name("constant"));
  return tensor;
}

std::string Rewriter::add_constant(Tensor value) {
  onnx::TensorProto& tensor = new_constant();
  work_.write(tensor, std::move(value));
  Facts::add_constant(tensor.name(), tensor);
  return tensor.name();
}

std::string Rewriter::add_constant(DType dtype, const Shape& shape, Graph::Weight weight) {
  onnx::TensorProto& tensor = new_constant();
  tensor.set_data_type(traits(dtype).onnx);
  tensor.mutable_dims()->Assign(shape.begin(), shape.end());
  work_.store(tensor, std::move(weight));
  Facts::add_constant(tensor.name(), tensor);
  return tensor.name();
}

std::string Rewriter::scalar(double value, const std::string& like) {
  Tensor tensor(dtype_from_onnx(type_of(like)).value_or(DType::float32), {});
  tensor.set(0, value);
  return add_constant(std::move(tensor));
}

void Rewriter::finish(const std::string& op_type, Names inputs, Attributes attributes) {
  while (!inputs.empty() && inputs.back().empty()) inputs.pop_back();
  const Node& old = *frames_.back().node;
  Node node = graph::make_node(op_type, inputs, old.output(0));
  node.set_name(old.name());
  for (onnx::AttributeProto& one : attributes) *node.add_attribute() = std::move(one);
  put(std::move(node));
}

void Rewriter::put(Node node) {
  frames_.back().replaced = true;
  visit(std::move(node));
}

void Rewriter::forward(const std::string& output, const std::string& value) {
  frames_.back().replaced = true;
  if (output.empty()) return;
  if (!outputs_.contains(output) && !aim_.names(output)) {
    const std::size_t others = std::max<std::size_t>(count_readers(resolve(value)), 1) - 1;
    readers_[resolve(value)] = others + count_readers(output);
    aliases_[output] = resolve(value);
    return;
  }
  Node identity = graph::make_node("Identity", {resolve(value)}, output);
  identity.set_name(fresh_name("Identity"));
  add_node(identity);
  emit(std::move(identity));
}

void Rewriter::inline_graph(onnx::GraphProto graph) {
  const Node& old = *frames_.back().node;
  graph::for_each_graph(graph, [&](const onnx::GraphProto& inner) {
    for (const auto& output : inner.output()) outputs_.insert(output.name());
  });
  for (const auto& output : graph.output()) outputs_.erase(output.name());
  for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
    const onnx::TensorProto& moved = *scope_->add_initializer() = std::move(tensor);
    Facts::add_constant(moved.name(), moved);
  }
  for (Node& node : *graph.mutable_node()) visit(std::move(node));
  for (int place = 0; place < std::min(old.output_size(), graph.output_size()); ++place)
    forward(old.output(place), graph.output(place).name());
}

void replace_nodes(Graph& graph, const std::function<void(const Node&, Rewriter&)>& replace) {
  Evaluator none;
  const auto once = [&](const Node& node, Rewriter& next) {
    if (!next.is_new()) replace(node, next);
  };
  Rewriter::run(graph, {{"", once}}, {.named = {"*"}}, none);
}

}  // namespace trtdyno::rewrite
