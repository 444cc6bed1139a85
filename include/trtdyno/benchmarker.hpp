#pragma once

#include <filesystem>

#include "trtdyno/bench.hpp"
#include "trtdyno/options/worker.hpp"

namespace trtdyno {

namespace detail {
struct BenchmarkerData;
}

/// Measures one model after another, for a search loop. It keeps TensorRT's builder loaded, and
/// one timing cache, which it saves after every build. Use it from one thread at a time. In a
/// forked child it starts afresh, with a worker of its own.
class TRTDYNO_API Benchmarker {
 public:
  /// In this process, unless the backend would make that grow with each model.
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
