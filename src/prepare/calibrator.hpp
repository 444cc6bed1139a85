#pragma once

#include "precision/formats.hpp"
#include "precision/statistics.hpp"
#include "prepare/reference.hpp"
#include "prepare/samples.hpp"
#include "rewrite/rewrite.hpp"
#include "tasks/task.hpp"

namespace trtdyno::prepare {

class Histograms;

/// How many samples a conversion reads at most.
std::size_t calibration_samples(const CalibrationOptions& options);

struct CalibrationRequest {
  const precision::NumberFormat* format;
  /// Not only those that Q/DQ need.
  bool every_value = false;
  /// The values inside the model may be rescaled first.
  bool equalises = false;

  auto operator<=>(const CalibrationRequest&) const = default;
};

/// Whether its arithmetic is in FP64, and not merely an input or a few constants.
bool computes_in_double(const graph::OnnxModel& model);

/// What conversions learn of a model by running it on the CPU. Each thing is worked out when it is
/// first asked for, and serves every precision that is tried. It is for one thread.
class Calibrator {
 public:
  /// `allowed` are the only places of the calibration data that it may read, if any are named.
  Calibrator(Model model, Options options, Reporter reporter, rewrite::Aim aim = {},
             data::Places allowed = {});

  Calibrator(const Calibrator&) = delete;
  Calibrator& operator=(const Calibrator&) = delete;

  /// Keeps each format's ranges in `folder`, for a later run. A file there that names this model
  /// and no data is used only if the caller knows that the folder was filled from the `same_data`.
  void keep_ranges_in(fs::path folder, bool same_data);

  const Model& model() const { return model_; }
  const Options& options() const { return options_; }
  const rewrite::Aim& aim() const { return aim_; }
  /// The model after the aim's repairs and simplifications, from which all else here starts.
  /// Rejects one that still cannot build. Throws CheckFailed if it changed the outputs.
  const Model& rewritten();
  const rewrite::Changes& changes() const { return changes_; }
  /// Rejects calibration data that do not fit the model.
  const Samples& samples();
  /// With its types, no functions, its constants as initialisers and, if asked, no 16-bit value.
  const graph::Graph& graph(bool in_fp32 = true);
  data::BatchSource batches() {
    return samples().batches(calibration_samples(options_.recipe.calibration));
  }
  /// Of all the samples. Warns, and is empty, if the model cannot be run.
  const precision::Statistics& statistics();
  /// The user's own file in FP32, on the CPU.
  tasks::Runner open_source();
  /// Its outputs on batches(). Null if it cannot be run, which obstacle() then explains.
  Reference* reference();
  const std::string& obstacle() const { return obstacle_; }
  const precision::Calibration& calibration(const CalibrationRequest& request);

 private:
  const graph::Graph& graph_of(const Model& model, bool in_fp32);
  std::pair<Model, std::optional<OutputCheck>> rewrite_once(const rewrite::Aim& aim);
  void fit_samples_to(const Model& pinned);
  bool runs_as_given();
  bool attempt(const std::function<void()>& run);
  std::string data_hash(const precision::NumberFormat& format);
  std::optional<precision::Calibration> read_stored(const fs::path& file,
                                                    const CalibrationRequest& request,
                                                    const std::string& data_hash);
  void store(const fs::path& file, const precision::Calibration& calibration);
  const precision::Statistics& observe(const graph::Graph& observed, Histograms* histograms);
  Histograms count_values(const CalibrationRequest& request, const Names& needed);
  precision::Calibration measure(const CalibrationRequest& request);

  Model model_;
  Options options_;
  Reporter reporter_;
  rewrite::Aim aim_;
  data::Places allowed_;
  std::optional<Model> rewritten_;
  rewrite::Changes changes_;
  fs::path ranges_folder_;
  bool folder_has_same_data_ = false;
  std::optional<Samples> samples_;
  std::map<std::pair<const graph::Graph*, bool>, graph::Graph> graphs_;
  std::optional<precision::Statistics> statistics_;
  Reference reference_{[this] { return open_source(); }};
  bool has_reference_ = false;
  std::string obstacle_;
  std::map<CalibrationRequest, precision::Calibration> calibrations_;
};

}  // namespace trtdyno::prepare
