#include "prepare/runners.hpp"

#include "backends/selection.hpp"
#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/system.hpp"
#include "graph/segments.hpp"
#include "graph/values.hpp"
#include "prepare/inferencer.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno::prepare {
namespace {

/// Each segment has a pool of threads to itself.
constexpr int kMostThreadsInAll = 512;

bool is_cast_for(DType given, DType taken) {
  if (is_floating(taken)) return given != taken;
  return is_integer(given) && is_integer(taken) && traits(given).bits < traits(taken).bits;
}

template <class Load>
tasks::Runner loaded_by(const Load& load) {
  try {
    return load();
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    throw CannotLoad(error.what());
  }
}

class SegmentedGraph {
 public:
  SegmentedGraph(const graph::Graph& graph, Names exposed, const Reporter& reporter)
      : exposed_(std::move(exposed)), outputs_(graph::output_names(graph)) {
    std::vector<graph::Segment> segments = graph::split_into_segments(graph, exposed_);
    const auto count = static_cast<int>(segments.size());
    const Options options{
        .backend = {.name = "ort-cpu",
                    .threads = std::clamp(kMostThreadsInAll / count, 1, usable_cores())}};
    const auto backend = backends::open_backend(options, backends::Purpose::run, nullptr, reporter);
    for (graph::Segment& segment : segments) {
      reporter.throw_if_cancelled();
      const Model model = runtime::model_of(std::move(segment.graph));
      const Signature& signature = runtime::onnx_of(model).signature;
      data::require_tensors(signature);
      const auto engine = backend->load(runtime::data_of(model), {.one_of_many = count > 1});
      loaded_.push_back({engine, signature.inputs, std::move(segment.last_uses), reporter});
    }
  }

  void run(const data::Batch& batch, tasks::Task& task) {
    TensorMap live;
    for (const auto& [name, tensor] : batch.inputs) {
      if (holds(exposed_, name)) live.emplace(name, cast(tensor, DType::float32));
    }
    task.add_values(batch, live);
    live = batch.inputs;
    for (const Loaded& segment : loaded_) {
      TensorMap made = segment.run(live, std::exchange(spare_, {}));
      task.add_values(batch, made);
      for (auto& [name, tensor] : made) live.insert_or_assign(name, std::move(tensor));
      for (const std::string& name : segment.last_uses) spare_.insert(live.extract(name));
    }
    std::erase_if(live, [&](const auto& entry) { return !holds(outputs_, entry.first); });
    task.add(batch, live);
  }

 private:
  struct Loaded {
    std::shared_ptr<const runtime::Engine> engine;
    std::vector<Port> inputs;
    Names last_uses;
    Reporter reporter;

    /// A session holds its last inputs and outputs, so none is kept.
    TensorMap run(const TensorMap& live, TensorMap spare) const {
      TensorMap given;
      for (const Port& input : inputs) given.emplace(input.name, live.at(input.name));
      const auto session = engine->open({.reporter = reporter});
      session->set_inputs(adapt_inputs(std::move(given), inputs));
      session->submit();
      session->collect();
      session->read_outputs(spare);
      return spare;
    }
  };

  Names exposed_;
  Names outputs_;
  std::vector<Loaded> loaded_;
  /// The values that the last segment was done with, whose memory the next one takes.
  TensorMap spare_;
};

}  // namespace

TensorMap adapt_inputs(TensorMap inputs, const std::vector<Port>& ports) {
  if (inputs.size() == 1 && ports.size() == 1) {
    auto lone = inputs.extract(inputs.begin());
    lone.key() = ports.front().name;
    inputs.insert(std::move(lone));
  }
  std::erase_if(inputs,
                [&](const auto& entry) { return find_named(ports, entry.first) == nullptr; });
  for (const Port& port : ports) {
    const auto given = inputs.find(port.name);
    if (given != inputs.end() && is_cast_for(given->second.dtype(), port.dtype))
      given->second = cast(given->second, port.dtype);
  }
  return inputs;
}

tasks::Runner runner_for(const Engine& engine) {
  return [ports = data_of(engine).signature.inputs,
          inferencer = std::make_shared<detail::InferencerData>(engine, InferencerOptions{}),
          outputs = std::make_shared<TensorMap>()](std::span<const data::Batch> batches,
                                                   tasks::Task& task) {
    for (const data::Batch& batch : batches) {
      const bool fits =
          batch.inputs.size() == ports.size() && std::ranges::all_of(ports, [&](const Port& port) {
            return batch.inputs.contains(port.name) &&
                   batch.inputs.at(port.name).dtype() == port.dtype;
          });
      const TensorMap adapted = fits ? TensorMap() : adapt_inputs(batch.inputs, ports);
      inferencer->run_into(fits ? batch.inputs : adapted, *outputs);
      task.take(batch, *outputs);
    }
  };
}

tasks::Runner whole_runner(const Model& model, const Reporter& reporter) {
  return loaded_by([&] {
    return runner_for(Engine::load(
        model, {.backend = {.name = "ort-cpu"}, .observer = reporter.quiet().observer()}));
  });
}

tasks::Runner cpu_runner(const graph::Graph& graph, const Names& exposed,
                         const Reporter& reporter) {
  return loaded_by([&] {
    return [segments = std::make_shared<SegmentedGraph>(graph, exposed, reporter.quiet())](
               std::span<const data::Batch> batches, tasks::Task& task) {
      for (const data::Batch& batch : batches) segments->run(batch, task);
    };
  });
}

std::string cpu_runtime_version() {
  try {
    return backends::open_backend({.backend = {.name = "ort-cpu"}}, backends::Purpose::run, nullptr,
                                  Reporter())
        ->identity()
        .version;
  } catch (const BackendError&) {
    return "";
  }
}

rewrite::Evaluator cpu_evaluator() {
  return rewrite::Evaluator(
      [backend = std::shared_ptr<runtime::Backend>()](graph::Graph graph) mutable {
        if (!backend)
          backend = backends::open_backend({.backend = {.name = "ort-cpu", .threads = 1}},
                                           backends::Purpose::run, nullptr, Reporter());
        const Model model = runtime::model_of(std::move(graph));
        return [backend, engine = backend->load(runtime::data_of(model), {.one_of_many = true})](
                   const TensorMap& inputs) {
          const auto session = engine->open({});
          session->set_inputs(inputs);
          session->submit();
          session->collect();
          return session->outputs();
        };
      });
}

}  // namespace trtdyno::prepare
