#include "backends/tensorrt/module.hpp"
#include "backends/tensorrt/native/parts.hpp"
#include "core/fail.hpp"
#include "core/library_search.hpp"

namespace trtdyno::tensorrt::native {
namespace {

class Logger final : public nv::ILogger {
 public:
  explicit Logger(LogSink sink) : sink_(std::move(sink)) {}

  void log(Severity severity, const char* message) noexcept override {
    using runtime::LogLevel;
    LogLevel level = LogLevel::error;
    if (severity == Severity::kWARNING) level = LogLevel::warning;
    if (severity == Severity::kINFO) level = LogLevel::info;
    if (severity == Severity::kVERBOSE) level = LogLevel::verbose;
    if (level == LogLevel::error) ++errors_;
    sink_(level, message);
  }

  /// On this thread.
  static std::size_t errors() { return errors_; }

 private:
  static inline thread_local std::size_t errors_ = 0;
  LogSink sink_;
};

/// Destroyed from the last member up, as TensorRT requires.
struct EngineOwner {
  std::unique_ptr<nv::IRuntime> runtime;
  std::unique_ptr<nv::IRuntime> lean;
  std::unique_ptr<nv::ICudaEngine> engine;
};

class NativeDriver final : public Driver {
 public:
  NativeDriver(const SharedLibrary& library, const Release& release, const LogSink& log)
      : library_(library), release_(release), logger_(log) {}

  Release release() override { return release_; }
  std::string library_path() override { return library_.path(); }

  Offer offer() override {
    Offer offer = functions_on_offer();
    offer.enums = {{"BuilderFlag", keys_of(kBuilderFlags)},
                   {"ComputeCapability", keys_of(kComputeCapabilities)},
                   {"DataType", keys_of(kDataTypes)},
                   {"HardwareCompatibilityLevel", keys_of(kHardwareLevels)},
                   {"MemoryPoolType", keys_of(kMemoryPools)},
                   {"NetworkDefinitionCreationFlag", keys_of(kNetworkFlags)},
                   {"OnnxParserFlag", keys_of(kParserFlags)},
                   {"PreviewFeature", keys_of(kPreviewFeatures)},
                   {"RuntimePlatform", keys_of(kPlatforms)},
                   {"TacticSource", keys_of(kTacticSources)},
                   {"TensorFormat", keys_of(kTensorFormats)}};
    return offer;
  }

  bool starts() override { return create<nv::IRuntime>("createInferRuntime_INTERNAL") != nullptr; }

  int dla_cores() override {
    const auto runtime = create<nv::IRuntime>("createInferRuntime_INTERNAL");
    return runtime ? runtime->getNbDLACores() : 0;
  }

  void* logger() override { return static_cast<nv::ILogger*>(&logger_); }

  void load_stock_plugins() override {
    if (release_.plugins_file().empty()) return;
    try {
      sibling(release_.plugins_file())
          .get<bool(void*, const char*)>("initLibNvInferPlugins")(logger(), "");
    } catch (const BackendError& error) {
      // A deployment may ship without them. An engine that needs one says so when it is loaded.
      logger_.log(nv::ILogger::Severity::kINFO,
                  fmt::format("No stock plugins: {}", error.what()).c_str());
    }
  }

  bool load_dynamic_plugin(const std::string& path) override {
    return TRTDYNO_IF_OFFERED(registry(), loadLibrary(path.c_str()));
  }

  bool has_plugin(const std::string& name) override {
    return TRTDYNO_EITHER(registry(), getCreator(name.c_str(), "1"),
                          getPluginCreator(name.c_str(), "1")) != nullptr;
  }

  std::unique_ptr<Builder> create_builder(const Names& flags) override {
    if (library_.find<void()>("createInferBuilder_INTERNAL") == nullptr) {
      fail("{} is a runtime without a builder; give it an engine, or use the full library",
           library_path());
    }
    auto builder = create<nv::IBuilder>("createInferBuilder_INTERNAL");
    if (!builder) return nullptr;
    return make_builder(std::move(builder), flags, logger_, [this] {
      return sibling(release_.parser_file()).get<CreateParser>("createNvOnnxParser_INTERNAL");
    });
  }

  std::unique_ptr<LoadedEngine> load(const Bytes& plan, const RuntimeSettings& settings) override {
    const auto owner = std::make_shared<EngineOwner>();
    owner->runtime = create<nv::IRuntime>("createInferRuntime_INTERNAL");
    nv::IRuntime* runtime = owner->runtime.get();
    if (runtime != nullptr && !settings.lean_runtime.empty()) {
      owner->lean.reset(load_lean_runtime(*runtime, settings.lean_runtime.c_str()));
      runtime = owner->lean.get();
    }
    if (runtime == nullptr)
      fail("{} cannot start its runtime; --log FILE keeps the reason", release_.title());
    if (settings.dla_core) runtime->setDLACore(*settings.dla_core);
    if (settings.allow_host_code) TRTDYNO_IF_OFFERED(*runtime, setEngineHostCodeAllowed(true));
    owner->engine.reset(runtime->deserializeCudaEngine(plan.view().data(), plan.size()));
    return owner->engine ? make_loaded_engine({owner, owner->engine.get()}, refitters()) : nullptr;
  }

  std::unique_ptr<LoadedEngine> adopt(void* engine) override {
    return make_loaded_engine({std::shared_ptr<void>(), static_cast<nv::ICudaEngine*>(engine)},
                              refitters());
  }

 private:
  /// With a driver that is too old, TensorRT logs an error and returns a pointer that is neither
  /// null nor an object.
  template <class Object>
  std::unique_ptr<Object> create(const char* factory) {
    const std::size_t errors = Logger::errors();
    void* const object =
        library_.get<void*(void*, std::int32_t)>(factory)(logger(), NV_TENSORRT_VERSION);
    // TensorRT-RTX's builder needs no driver.
    const bool failed =
        Logger::errors() > errors && !(release_.rtx() && std::is_same_v<Object, nv::IBuilder>);
    return std::unique_ptr<Object>(failed ? nullptr : static_cast<Object*>(object));
  }

  RefitterFactories refitters() {
    using Create = void*(void* owner, void* logger, std::int32_t version);
    return {
        [this](nv::ICudaEngine& engine) {
          auto* const make = library_.find<Create>("createInferRefitter_INTERNAL");
          return std::unique_ptr<nv::IRefitter>(static_cast<nv::IRefitter*>(
              make != nullptr ? make(&engine, logger(), NV_TENSORRT_VERSION) : nullptr));
        },
        [this](nv::IRefitter& refitter) {
          auto* const make =
              sibling(release_.parser_file()).get<Create>("createNvOnnxParserRefitter_INTERNAL");
          return std::unique_ptr<ParserRefitter>(
              static_cast<ParserRefitter*>(make(&refitter, logger(), NV_ONNX_PARSER_VERSION)));
        }};
  }

  nv::IPluginRegistry& registry() {
    return *library_.get<nv::IPluginRegistry*()>("getPluginRegistry")();
  }

  /// Another library of the same installation.
  SharedLibrary sibling(const std::string& file) const {
    return SharedLibrary(library_in(library_.path().parent_path(), file).value_or(file));
  }

  SharedLibrary library_;
  Release release_;
  Logger logger_;
};

}  // namespace

extern "C" TRTDYNO_API Driver* TRTDYNO_CREATE_DRIVER(const SharedLibrary& library,
                                                     const Release& release, const LogSink& log) {
  return new NativeDriver(library, release, log);
}

}  // namespace trtdyno::tensorrt::native
