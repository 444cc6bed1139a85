#pragma once

#include <map>
#include <memory>

#include "core/scratch_folder.hpp"
#include "runtime/backend.hpp"
#include "trtdyno/options/compare.hpp"
#include "trtdyno/result.hpp"

// Whole operations as data, so that they can run here or in a worker. See docs/formats.md.
namespace trtdyno::worker {

enum class Operation {
  describe,
  bench,
  build,
  compare,
  run,
  merge_timing_caches,
  capabilities,
  check
};

/// As in CheckOptions.
struct CheckLimits {
  std::optional<double> max_relative_error;
  std::optional<double> min_cosine;
  std::map<std::string, double> absolute_tolerances;
  std::map<std::string, double> relative_tolerances;
};

/// A request but for its models.
struct Parameters {
  Operation operation = Operation::bench;
  /// For every model.
  Options options;
  MeasureOptions measure;
  CompareOptions compare;
  /// The inputs to run.
  std::vector<TensorMap> batches;
  std::vector<Bytes> timing_caches;
  /// Where the options name no timing cache or runtime cache, the executor's own is used.
  bool keeps_caches = false;
  CheckLimits limits;
};

struct Request {
  Parameters parameters;
  std::vector<Model> models;
};

/// A reply but for its report and its plan.
struct Payload {
  std::vector<TensorMap> batches;
  runtime::Capabilities capabilities;
  bool has_power_sensor = false;
  bool has_optimization_level = false;
  Bytes timing_cache;
};

struct Reply {
  /// With at least one result, unless the operation only merges or asks for capabilities.
  Report report;
  std::optional<Model> plan;
  Payload payload;
};

class Executor {
 public:
  virtual ~Executor() = default;
  virtual Reply execute(Request request) = 0;
};

/// Runs requests in this process, and keeps TensorRT's builder and kernels loaded between them.
class InProcess final : public Executor {
 public:
  /// Its own timing caches go to `folder`, or else to a temporary one.
  explicit InProcess(fs::path folder = {}) : folder_(std::move(folder)) {}
  Reply execute(Request request) override;

 private:
  struct LoadedBackend {
    bool opened = false;
    bool uses_timing_cache = false;
    std::unique_ptr<runtime::Network> idle_builder;
    std::shared_ptr<void> kernels;
  };
  void add_own_caches(Request& request);

  fs::path folder_;
  std::optional<ScratchFolder> scratch_;
  std::map<std::string, LoadedBackend> loaded_;
};

}  // namespace trtdyno::worker
