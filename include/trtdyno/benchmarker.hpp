#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/bench.hpp"

namespace trtdyno {

namespace detail {
struct BenchmarkerData;
}

/// A process that stays alive between trials, and is started again after a crash.
struct WorkerOptions {
  /// Any command that speaks the protocol on its standard streams, such as
  /// {"ssh", "board", "trtdyno", "worker"}. Empty starts `trtdyno worker` on this machine.
  std::vector<std::string> command;
  /// For one build or measurement; an hour by default.
  std::optional<Seconds> timeout;
  /// The GPU's CUDA index, in place of BackendOptions::device.
  std::optional<int> device;
};

/// Measures one model after another, for a search loop. It keeps TensorRT's builder loaded, and
/// one timing cache, which it saves after every build. Use it from one thread at a time.
class TRTDYNO_API Benchmarker {
 public:
  /// In this process.
  Benchmarker();
  explicit Benchmarker(const WorkerOptions& worker);
  Benchmarker(Benchmarker&&) noexcept;
  Benchmarker& operator=(Benchmarker&&) noexcept;
  ~Benchmarker();

  /// A trial that goes wrong has Status::failed and its cause in Result::error.
  /// `log` gets the backend's log, and then the result's JSON with every timing.
  Result bench(const Model& model, const Options& options = {}, const MeasureOptions& measure = {},
               const std::filesystem::path& log = {});

 private:
  std::unique_ptr<detail::BenchmarkerData> data_;
};

}  // namespace trtdyno
