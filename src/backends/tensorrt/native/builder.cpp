#include <mutex>

#include "backends/tensorrt/native/parts.hpp"
#include "core/fail.hpp"
#include "core/units.hpp"

namespace trtdyno::tensorrt::native {
namespace {

class Monitor final : public ProgressMonitor {
 public:
  void watch(StepCallback on_step) { on_step_ = std::move(on_step); }

  void phaseStart(const char* phase, const char* /*parent*/, std::int32_t steps) noexcept override {
    const std::scoped_lock lock(mutex_);
    steps_[phase] = steps;
  }
  bool stepComplete(const char* phase, std::int32_t step) noexcept override {
    const std::scoped_lock lock(mutex_);
    return !on_step_ || on_step_(phase, step, steps_[phase]);
  }
  void phaseFinish(const char* /*phase*/) noexcept override {}

 private:
  std::mutex mutex_;
  StepCallback on_step_;
  std::map<std::string, int> steps_;
};

NetworkTensor describe(const nv::ITensor& tensor) {
  return {tensor.getName(), name_of(kDataTypes, tensor.getType()), shape_of(tensor.getDimensions()),
          tensor.isNetworkInput() && tensor.isShapeTensor()};
}

/// A network's layers and tensors by name.
struct Index {
  struct Place {
    nv::ITensor* tensor;
    nv::ILayer* producer;
    std::int32_t output;
  };
  std::multimap<std::string, nv::ILayer*> layers;
  std::map<std::string, Place> tensors;

  explicit Index(const nv::INetworkDefinition& network) {
    for (std::int32_t i = 0; i < network.getNbInputs(); ++i)
      tensors[network.getInput(i)->getName()] = {network.getInput(i), nullptr, 0};
    for (std::int32_t i = 0; i < network.getNbLayers(); ++i) {
      nv::ILayer* const layer = network.getLayer(i);
      layers.emplace(layer->getName(), layer);
      for (std::int32_t j = 0; j < layer->getNbOutputs(); ++j) {
        if (nv::ITensor* const tensor = layer->getOutput(j))
          tensors[tensor->getName()] = {tensor, layer, j};
      }
    }
  }
};

bool set_type(const Index::Place& place, nv::DataType type) {
  nv::ITensor& tensor = *place.tensor;
  if (tensor.isNetworkInput() || tensor.isNetworkOutput())
    return TRTDYNO_IF_OFFERED(tensor, setType(type));
  return TRTDYNO_IF_OFFERED(*place.producer, setOutputType(place.output, type));
}

bool set_precision(const Index& index, const std::string& name, nv::DataType type) {
  const auto [first, last] = index.layers.equal_range(name);
  return std::all_of(first, last, [&](const auto& entry) {
    return TRTDYNO_IF_OFFERED(*entry.second, setPrecision(type));
  });
}

bool apply(nv::INetworkDefinition& network, const Index& index, const Edit& edit) {
  using enum Edit::Action;
  if (edit.action == mark_unfused_debug)
    return TRTDYNO_IF_OFFERED(network, markUnfusedTensorsAsDebugTensors());
  if (edit.action == layer_precision)
    return set_precision(index, edit.target, kDataTypes.at(edit.arguments.front()));
  const Index::Place& place = index.tensors.at(edit.target);
  nv::ITensor& tensor = *place.tensor;
  if (edit.action == tensor_type) return set_type(place, kDataTypes.at(edit.arguments.front()));
  if (edit.action == mark_debug) return TRTDYNO_IF_OFFERED(network, markDebug(tensor));
  if (edit.action == range) {
    const auto limit = static_cast<float>(to_number(edit.arguments.front()).value_or(0));
    return TRTDYNO_IF_OFFERED(tensor, setDynamicRange(-limit, limit));
  }

  if (edit.action == mark_output) network.markOutput(tensor);
  if (edit.action == unmark_output) network.unmarkOutput(tensor);
  if (edit.action == tensor_formats)
    tensor.setAllowedFormats(mask_of(kTensorFormats, edit.arguments));
  return true;
}

class NativeBuilder final : public Builder {
 public:
  NativeBuilder(std::unique_ptr<nv::IBuilder> builder,
                std::unique_ptr<nv::INetworkDefinition> network, nv::ILogger& logger,
                std::function<CreateParser*()> find_parser)
      : logger_(logger),
        find_parser_(std::move(find_parser)),
        builder_(std::move(builder)),
        network_(std::move(network)) {}

  Names parse(const Bytes& model, const std::string& path,
              const std::map<std::string, bool>& flags) override {
    parser_.reset(static_cast<nvonnxparser::IParser*>(
        find_parser_()(network_.get(), &logger_, NV_ONNX_PARSER_VERSION)));
    if (!parser_)
      fail(
          "TensorRT's ONNX parser did not start; check that it is of the same release as TensorRT");
    for (const auto& [name, on] : flags) {
      const auto flag = kParserFlags.at(name);
      on ? TRTDYNO_IF_OFFERED(*parser_, setFlag(flag))
         : TRTDYNO_IF_OFFERED(*parser_, clearFlag(flag));
    }
    if (parser_->parse(model.view().data(), model.size(), path.c_str())) return {};
    return errors_of(*parser_);
  }

  bool supports_operator(const std::string& type) override {
    return parser_->supportsOperator(type.c_str());
  }

  Names parsed_plugin_libraries() override { return plugin_libraries_of(*parser_); }
  bool load_plugin(const std::string& path) override {
    return TRTDYNO_IF_OFFERED(*builder_, getPluginRegistry().loadLibrary(path.c_str()));
  }

  NetworkPorts ports() override {
    NetworkPorts ports;
    for (std::int32_t i = 0; i < network_->getNbInputs(); ++i)
      ports.inputs.push_back(describe(*network_->getInput(i)));
    for (std::int32_t i = 0; i < network_->getNbOutputs(); ++i)
      ports.outputs.push_back(describe(*network_->getOutput(i)));
    return ports;
  }

  std::vector<NetworkLayer> layers() override {
    std::vector<NetworkLayer> layers;
    for (std::int32_t i = 0; i < network_->getNbLayers(); ++i) {
      const nv::ILayer& layer = *network_->getLayer(i);
      NetworkLayer described{.name = layer.getName(),
                             .type = name_of(kLayerTypes, layer.getType())};
      for (std::int32_t j = 0; j < layer.getNbInputs(); ++j) {
        described.inputs.emplace_back(layer.getInput(j) != nullptr ? layer.getInput(j)->getName()
                                                                   : "");
      }
      for (std::int32_t j = 0; j < layer.getNbOutputs(); ++j) {
        if (layer.getOutput(j) != nullptr)
          described.outputs.push_back(describe(*layer.getOutput(j)));
      }
      layers.push_back(std::move(described));
    }
    return layers;
  }

  std::optional<std::size_t> edit(const std::vector<Edit>& edits) override {
    const Index index(*network_);
    for (std::size_t position = 0; position < edits.size(); ++position) {
      if (!apply(*network_, index, edits[position])) return position;
    }
    return std::nullopt;
  }

  std::string configure(const BuilderSettings& settings) override {
    std::string refused;
    config_ = make_config(*builder_, settings, refused);
    if (!config_) return refused;
    TRTDYNO_IF_OFFERED(*config_, setProgressMonitor(&monitor_));
    for (std::int32_t i = 0; !settings.on_dla.empty() && i < network_->getNbLayers(); ++i) {
      const nv::ILayer* const layer = network_->getLayer(i);
      if (const auto found = settings.on_dla.find(layer->getName()); found != settings.on_dla.end())
        config_->setDeviceType(layer, found->second ? nv::DeviceType::kDLA : nv::DeviceType::kGPU);
    }
    return refused;
  }

  std::size_t timing_cache_size(const Bytes& bytes) override {
    const auto cache = read_timing_cache(bytes);
    return cache ? bytes_of(cache->serialize()).value_or(Bytes()).size() : 0;
  }

  bool use_timing_cache(const Bytes& bytes) override {
    auto cache = read_timing_cache(bytes);
    if (!cache || !config_->setTimingCache(*cache, false)) return false;
    timing_cache_ = std::move(cache);
    return true;
  }

  std::optional<Bytes> build(const StepCallback& on_step) override {
    monitor_.watch(on_step);
    auto plan = bytes_of(builder_->buildSerializedNetwork(*network_, *config_));
    monitor_.watch({});
    return plan;
  }

  std::optional<Bytes> timing_cache() override {
    const nv::ITimingCache* const own = config_->getTimingCache();
    return own != nullptr ? bytes_of(own->serialize()) : std::nullopt;
  }

  CombinedCache combine_timing_cache(const Bytes& other) override {
    const nv::ITimingCache* const own = config_->getTimingCache();
    const auto combined = read_timing_cache(other);
    if (own == nullptr || !combined) return {};
    const bool succeeded = combined->combine(*own, false);
    return {bytes_of(combined->serialize()), succeeded};
  }

  nv::INetworkDefinition* live_network() override { return network_.get(); }
  nv::IBuilderConfig* live_config() override { return config_.get(); }

 private:
  std::unique_ptr<nv::ITimingCache> read_timing_cache(const Bytes& bytes) const {
    return std::unique_ptr<nv::ITimingCache>(
        config_->createTimingCache(bytes.view().data(), bytes.size()));
  }

  nv::ILogger& logger_;
  std::function<CreateParser*()> find_parser_;
  Monitor monitor_;
  std::unique_ptr<nv::IBuilder> builder_;
  std::unique_ptr<nv::INetworkDefinition> network_;
  std::unique_ptr<nvonnxparser::IParser> parser_;  // Owns the network's weights.
  std::unique_ptr<nv::ITimingCache> timing_cache_;
  std::unique_ptr<nv::IBuilderConfig> config_;
};

}  // namespace

std::unique_ptr<Builder> make_builder(std::unique_ptr<nv::IBuilder> builder, const Names& flags,
                                      nv::ILogger& logger,
                                      std::function<CreateParser*()> find_parser) {
  std::unique_ptr<nv::INetworkDefinition> network(
      builder->createNetworkV2(mask_of(kNetworkFlags, flags)));
  if (!network) return nullptr;
  return std::make_unique<NativeBuilder>(std::move(builder), std::move(network), logger,
                                         std::move(find_parser));
}

}  // namespace trtdyno::tensorrt::native
