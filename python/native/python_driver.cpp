#include "python_driver.hpp"

#include <nanobind/stl/vector.h>

#include "backends/tensorrt/installation.hpp"
#include "core/library_search.hpp"
#include "core/own_command.hpp"
#include "remote.hpp"

namespace trtdyno::python {
namespace {

using namespace tensorrt;

// NOLINTNEXTLINE(performance-no-int-to-ptr): the bindings pass addresses as integers
void* pointer_to(std::uintptr_t address) { return reinterpret_cast<void*>(address); }

class PythonBuilder final : public Builder {
 public:
  explicit PythonBuilder(nb::object object) : remote_(std::move(object)) {}

  Names parse(const Bytes& model, const std::string& path,
              const std::map<std::string, bool>& flags) override {
    return remote_.call<Names>("parse", model, path, flags);
  }
  bool supports_operator(const std::string& type) override {
    return remote_.call<bool>("supports_operator", type);
  }
  Names parsed_plugin_libraries() override {
    return remote_.call<Names>("parsed_plugin_libraries");
  }
  bool load_plugin(const std::string& path) override {
    return remote_.call<bool>("load_plugin", path);
  }
  NetworkPorts ports() override { return remote_.call<NetworkPorts>("ports"); }
  std::vector<NetworkLayer> layers() override {
    return remote_.call<std::vector<NetworkLayer>>("layers");
  }
  std::optional<std::size_t> edit(const std::vector<Edit>& edits) override {
    return remote_.call<std::optional<std::size_t>>("edit", edits);
  }
  std::string configure(const BuilderSettings& settings) override {
    return remote_.call<std::string>("configure", settings);
  }
  std::size_t timing_cache_size(const Bytes& cache) override {
    return remote_.call<std::size_t>("timing_cache_size", cache);
  }
  bool use_timing_cache(const Bytes& cache) override {
    return remote_.call<bool>("use_timing_cache", cache);
  }
  std::optional<Bytes> timing_cache() override { return remote_.call_for_bytes("timing_cache"); }
  CombinedCache combine_timing_cache(const Bytes& other) override {
    return with_gil([&] {
      const nb::object pair = remote_.invoke("combine_timing_cache", other);
      return CombinedCache{to_bytes(pair[0]), nb::cast<bool>(pair[1])};
    });
  }

  std::optional<Bytes> build(const StepCallback& on_step) override {
    return with_gil([&] {
      const nb::object step =
          nb::cpp_function([on_step](const std::string& phase, int done, int steps) {
            const nb::gil_scoped_release unlocked;
            return on_step(phase, done, steps);
          });
      return remote_.call_for_bytes("build", step);
    });
  }

 private:
  Remote remote_;
};

nb::object wrap_hooks(const ContextHooks& hooks) {
  nb::dict wrapped;
  wrapped["allocate"] =
      nb::cpp_function([hook = hooks.allocate](const std::string& name, std::size_t size) {
        return reinterpret_cast<std::uintptr_t>(hook(name, size));
      });
  wrapped["on_shape"] = nb::cpp_function(
      [hook = hooks.on_shape](const std::string& name, const Shape& shape) { hook(name, shape); });
  if (hooks.on_layer) {
    wrapped["on_layer"] = nb::cpp_function(
        [hook = hooks.on_layer](const std::string& layer, double ms) { hook(layer, ms); });
  }
  if (hooks.on_debug) {
    wrapped["on_debug"] =
        nb::cpp_function([hook = hooks.on_debug](const std::string& name, const std::string& dtype,
                                                 const Shape& shape, std::uintptr_t address,
                                                 bool on_host, std::uintptr_t stream) {
          hook({name, dtype, shape}, pointer_to(address), on_host, pointer_to(stream));
        });
  }
  return wrapped;
}

class PythonContext final : public Context {
 public:
  explicit PythonContext(nb::object object) : remote_(std::move(object)) {}

  bool use_runtime_cache(const Bytes& cache) override {
    return remote_.call<bool>("use_runtime_cache", cache);
  }
  std::shared_ptr<void> share_runtime_cache(const std::shared_ptr<void>& given) override {
    return with_gil([&] {
      const nb::object cache = given ? static_cast<Remote*>(given.get())->object() : nb::none();
      return std::make_shared<Remote>(remote_.invoke("share_runtime_cache", cache));
    });
  }
  bool start(int profile, void* stream, ContextHooks hooks) override {
    return with_gil(
        [&] { return remote_.call<bool>("start", profile, stream, wrap_hooks(hooks)); });
  }
  std::optional<Bytes> merge_runtime_cache(const Bytes& other) override {
    return remote_.call_for_bytes("merge_runtime_cache", other);
  }
  bool set_persistent_cache(std::size_t bytes) override {
    return remote_.call<bool>("set_persistent_cache", bytes);
  }
  bool set_shape(const std::string& input, const Shape& shape) override {
    return remote_.call<bool>("set_shape", input, shape);
  }
  bool bind(const std::string& tensor, void* address) override {
    return remote_.call<bool>("bind", tensor, address);
  }
  std::optional<Shape> shape(const std::string& tensor) override {
    return remote_.call<std::optional<Shape>>("shape", tensor);
  }
  Shape strides(const std::string& tensor) override {
    return remote_.call<Shape>("strides", tensor);
  }
  bool capturable(void* stream) override { return remote_.call<bool>("capturable", stream); }
  bool restart_for_own_graphs() override { return remote_.call<bool>("restart_for_own_graphs"); }
  bool enqueue(void* stream) override { return remote_.call<bool>("enqueue", stream); }

 private:
  Remote remote_;
};

class PythonEngine final : public LoadedEngine {
 public:
  explicit PythonEngine(nb::object object) : remote_(std::move(object)) {}

  EngineDescription describe(int profile) override {
    return remote_.call<EngineDescription>("describe", profile);
  }
  std::string layer_json() override { return remote_.call<std::string>("layer_json"); }
  std::optional<Bytes> serialize() override { return remote_.call_for_bytes("serialize"); }
  RefittableWeights refittable_weights() override {
    return remote_.call<RefittableWeights>("refittable_weights");
  }
  Names refit(const Bytes& model, const std::string& path) override {
    return remote_.call<Names>("refit", model, path);
  }
  StreamableWeights streamable_weights() override {
    return remote_.call<StreamableWeights>("streamable_weights");
  }
  bool set_weight_budget(std::int64_t bytes) override {
    return remote_.call<bool>("set_weight_budget", bytes);
  }
  std::unique_ptr<Context> create_context() override {
    return remote_.call_for<PythonContext>("create_context");
  }

 private:
  Remote remote_;
};

class PythonDriver final : public Driver {
 public:
  PythonDriver(nb::object object, Family family) : remote_(std::move(object)), family_(family) {}

  Release release() override {
    auto parts = remote_.call<std::vector<int>>("version");
    parts.resize(3);
    return {family_, parts[0], parts[1], parts[2]};
  }
  std::string library_path() override { return remote_.call<std::string>("library_path"); }
  Offer offer() override { return remote_.call<Offer>("offer"); }
  bool starts() override { return remote_.call<bool>("starts"); }
  int dla_cores() override { return remote_.call<int>("dla_cores"); }
  void load_stock_plugins() override { remote_.call<Json>("load_stock_plugins"); }
  bool load_dynamic_plugin(const std::string& path) override {
    return remote_.call<bool>("load_dynamic_plugin", path);
  }
  bool has_plugin(const std::string& name) override {
    return remote_.call<bool>("has_plugin", name);
  }
  std::unique_ptr<Builder> create_builder(const Names& flags) override {
    return remote_.call_for<PythonBuilder>("create_builder", flags);
  }
  std::unique_ptr<LoadedEngine> load(const Bytes& plan, const RuntimeSettings& settings) override {
    return remote_.call_for<PythonEngine>("load", plan, settings);
  }

 private:
  Remote remote_;
  Family family_;
};

void register_driver(const nb::callable& open_driver) {
  register_python_driver([opener = std::make_shared<Remote>(open_driver)](Family family,
                                                                          const LogSink& log) {
    return with_gil([&]() -> std::unique_ptr<Driver> {
      const nb::object sink = nb::cpp_function([log](int level, const std::string& line) {
        // Another thread may hold the log while it waits for the GIL.
        const nb::gil_scoped_release unlocked;
        log(static_cast<runtime::LogLevel>(level), line);
      });
      nb::object driver = opener->invoke(
          "__call__", std::string(family == Family::rtx ? "tensorrt_rtx" : "tensorrt"), sink);
      return driver.is_none() ? nullptr : std::make_unique<PythonDriver>(std::move(driver), family);
    });
  });
}

Names to_words(const std::vector<nb::bytes>& words) {
  Names texts;
  for (const nb::bytes& word : words) texts.emplace_back(word.c_str(), word.size());
  return texts;
}

}  // namespace

void define_main(nb::module_& module, const std::function<int(const Names&)>& program) {
  // The drivers and their loggers are meant to last as long as the process.
  nb::set_leak_warnings(false);
  module.def("set_up", [](const std::vector<nb::bytes>& path, const std::vector<nb::bytes>& runner,
                          const nb::callable& open_driver) {
    const Names folders = to_words(path);
    set_python_path({folders.begin(), folders.end()});
    set_python_runner(to_words(runner));
    register_driver(open_driver);
  });
  module.def("main", [program](const std::vector<nb::bytes>& arguments) {
    const Names words = to_words(arguments);
    const nb::gil_scoped_release unlocked;
    return program(words);
  });
}

}  // namespace trtdyno::python
