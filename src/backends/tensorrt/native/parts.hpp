#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "backends/tensorrt/native/compat.hpp"

// What the native driver's files share.
namespace trtdyno::tensorrt::native {

using CreateParser = void*(void* network, void* logger, int version);

/// `find_parser` opens the parser's library, and is called only if there is something to parse.
std::unique_ptr<Builder> make_builder(std::unique_ptr<nv::IBuilder> builder, const Names& flags,
                                      nv::ILogger& logger,
                                      std::function<CreateParser*()> find_parser);

/// Null if `settings` are refused, with the setting's name in `refused`.
std::unique_ptr<nv::IBuilderConfig> make_config(nv::IBuilder& builder,
                                                const BuilderSettings& settings,
                                                std::string& refused);

/// Each gives null where the libraries have no such part.
struct RefitterFactories {
  std::function<std::unique_ptr<nv::IRefitter>(nv::ICudaEngine&)> refitter;
  std::function<std::unique_ptr<ParserRefitter>(nv::IRefitter&)> parser;
};

/// `engine` keeps alive whatever it needs, such as its runtime.
std::unique_ptr<LoadedEngine> make_loaded_engine(std::shared_ptr<nv::ICudaEngine> engine,
                                                 RefitterFactories factories);

std::unique_ptr<Context> make_context(nv::ICudaEngine& engine);

/// Of a parser that has failed.
Names errors_of(const auto& parser) {
  Names errors;
  for (int index = 0; index < parser.getNbErrors(); ++index)
    errors.emplace_back(parser.getError(index)->desc());
  return errors.empty() ? Names{"no reason given"} : errors;
}

template <class Enum>
std::string name_of(const Members<Enum>& table, Enum value) {
  for (const auto& [name, member] : table) {
    if (member == value) return name;
  }
  return "NUMBER_" + std::to_string(static_cast<int>(value));
}

template <class Enum>
std::uint32_t bit_of(Enum value) {
  return 1U << static_cast<std::uint32_t>(value);
}

template <class Enum>
std::uint32_t mask_of(const Members<Enum>& table, const Names& names) {
  std::uint32_t mask = 0;
  for (const std::string& name : names) mask |= bit_of(table.at(name));
  return mask;
}

inline Shape shape_of(const nv::Dims& dims) {
  return {std::data(dims.d), std::data(dims.d) + std::max(dims.nbDims, 0)};
}

/// A shape that Dims cannot hold gives invalid Dims, which TensorRT refuses.
inline nv::Dims dims_of(const Shape& shape) {
  nv::Dims dims{};
  using Extent = std::remove_reference_t<decltype(dims.d[0])>;
  const bool fits = shape.size() <= nv::Dims::MAX_DIMS &&
                    std::ranges::all_of(shape, std::in_range<Extent, std::int64_t>);
  dims.nbDims = fits ? static_cast<std::int32_t>(shape.size()) : -1;
  if (fits)
    std::ranges::transform(shape, std::data(dims.d),
                           [](std::int64_t extent) { return static_cast<Extent>(extent); });
  return dims;
}

/// Takes over TensorRT's buffer, without a copy.
inline std::optional<Bytes> bytes_of(nv::IHostMemory* memory) {
  if (memory == nullptr) return std::nullopt;
  return Bytes({static_cast<const std::byte*>(memory->data()), memory->size()},
               std::shared_ptr<nv::IHostMemory>(memory));
}

}  // namespace trtdyno::tensorrt::native
