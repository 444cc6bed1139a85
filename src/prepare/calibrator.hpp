#pragma once

#include "precision/formats.hpp"
#include "precision/statistics.hpp"
#include "prepare/samples.hpp"
#include "tasks/task.hpp"

namespace trtdyno::prepare {

/// How many samples are looked at for ranges that FP16 cannot hold, and for the check.
inline constexpr std::size_t kSamplesToLookAt = 4;

/// How many samples a calibration reads at most.
std::size_t calibration_samples(const CalibrationOptions& options);

/// A few samples through the model in FP32. Empty if it cannot be run.
struct SampleRun {
  std::vector<data::Batch> batches;
  std::vector<TensorMap> outputs;
  precision::Statistics statistics;
};

struct CalibrationRequest {
  const precision::NumberFormat* format;
  /// Not only those that Q/DQ need.
  bool every_value = false;
  /// The values inside the model may be rescaled first.
  bool equalises = false;

  auto operator<=>(const CalibrationRequest&) const = default;
};

/// What conversions learn of a model by running it on the CPU. Each thing is worked out when it is
/// first asked for, and serves every precision that is tried. It is for one thread.
class Calibrator {
 public:
  Calibrator(Model model, Options options, Reporter reporter);

  /// Keeps each format's ranges in `folder`, for a later run. A file there that names this model
  /// and no data is used only if the caller knows that the folder was filled from the `same_data`.
  void keep_ranges_in(fs::path folder, bool same_data);

  const Model& model() const { return model_; }
  const Options& options() const { return options_; }
  /// Rejects calibration data that do not fit the model.
  const Samples& samples();
  /// With its types, no functions, its constants as initialisers and, if asked, no 16-bit value.
  const graph::Graph& graph(bool in_fp32 = true);
  /// Warns if there can be none.
  const SampleRun& sample_run();
  const precision::Calibration& calibration(const CalibrationRequest& request);

 private:
  std::string data_hash(const precision::NumberFormat& format);
  std::optional<precision::Calibration> read_stored(const fs::path& file,
                                                    const CalibrationRequest& request,
                                                    const std::string& data_hash);
  precision::Calibration measure(const CalibrationRequest& request);

  Model model_;
  Options options_;
  Reporter reporter_;
  fs::path ranges_folder_;
  bool folder_has_same_data_ = false;
  std::optional<Samples> samples_;
  std::map<bool, graph::Graph> graphs_;
  std::optional<SampleRun> sample_run_;
  std::map<CalibrationRequest, precision::Calibration> calibrations_;
};

}  // namespace trtdyno::prepare
