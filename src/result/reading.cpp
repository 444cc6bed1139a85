#include "result/reading.hpp"

#include "core/stored_format.hpp"
#include "result/document.hpp"
#include "result/trial_fields.hpp"

namespace trtdyno {

TRTDYNO_FIELDS(TensorInfo, name, dtype, shape)
TRTDYNO_FIELDS(Distribution, count, min, mean, median, p90, p95, p99, max, stddev, median_interval,
               converged, samples)
TRTDYNO_FIELDS(Throughput, inferences_per_s, samples_per_s)
TRTDYNO_FIELDS(Mode, load, copies, cuda_graph, flush_l2, streams, rate_per_s, poisson)
TRTDYNO_FIELDS(ModelIdentity, path, hash)
TRTDYNO_FIELDS(BackendIdentity, name, version, driver, library, device, threads)
TRTDYNO_FIELDS(KeptNode, node, op_type, precision, reason)
TRTDYNO_FIELDS(Conversion, opset, nodes, kept, calibration_method, calibration_samples,
               relative_error, cosine, passed)
TRTDYNO_FIELDS(Precision, requested, method, timing_only, chosen, conversion, layers)
TRTDYNO_FIELDS(WallTimes, build, load, warmup, measure)
TRTDYNO_FIELDS(LayerTime, name, onnx_nodes, mean_ms, median_ms, median_interval_ms, share)
TRTDYNO_FIELDS(Energy, source, rule, window_s, mj_per_inference, mj_interval, mj_per_sample,
               above_idle_mj_per_inference, above_idle_mj_interval, above_idle_mj_per_sample,
               mean_w, w_interval, stddev_w, idle_w, sampled_w, samples_w, rails_w)
TRTDYNO_FIELDS(Range, min, max)
TRTDYNO_FIELDS(Conditions, gpu_uuid, driver, power_mode, l4t, gpu_clock_mhz, memory_clock_mhz,
               temperature_c, peak_memory_bytes, other_processes, throttled_share, throttle_reasons)
TRTDYNO_FIELDS(LimitCheck, percentile, limit_ms, value_ms, upper_bound_ms, met)
TRTDYNO_FIELDS(Preprocessing, name, fit, size, resize, crop_rounds_down, filter, pixel_max, mean,
               deviation, channels, layout, exif, seed)
TRTDYNO_FIELDS(SkippedSample, name, reason)
TRTDYNO_FIELDS(ClassAccuracy, index, name, count, top1_correct, top5_correct, top1_interval)
TRTDYNO_FIELDS(Prediction, name, label, rank, top5, top5_scores)
TRTDYNO_FIELDS(Accuracy, count, top1_correct, top5_correct, top1_interval, top5_interval, data,
               labels, label_offset, classes, skipped, per_class, predictions)
TRTDYNO_FIELDS(Difference, name, axis, channels, count, max_error, mean_error, relative_error,
               cosine, reference_max, nan_count, inf_count, reference_nan_count,
               reference_inf_count, top1_agreement, top5_agreement, problem)
TRTDYNO_FIELDS(WrongLayer, node, op_type, tensor)
TRTDYNO_FIELDS(OutputCheck, passed, reference, precision, max_relative_error, min_cosine,
               iterations, outputs, first_wrong)
TRTDYNO_FIELDS(Result, id, name, status, error, model, backend, precision, recipe, engine_cache,
               inputs, batch, mode, warmup_count, wall_ms, latency_ms, phases_ms, throughput,
               layers, energy, conditions, latency_limit, repeat_medians_ms, notes, warnings,
               preprocessing, accuracy, check)
TRTDYNO_FIELDS(Comparison, baseline, candidate, verdict, margin, pairs, speedup, speedup_interval)
TRTDYNO_FIELDS(AccuracyComparison, baseline, candidate, top1_difference, top1_difference_interval,
               top5_difference, top5_difference_interval, top1_gained, top1_lost, top1_agreement)
TRTDYNO_FIELDS(Region, nodes, group, precision, reason)
TRTDYNO_FIELDS(Tuning, objective, metric, budget, winner, best_plain, vouched, search_samples,
               held_out_samples, builds, wall_s, held_out, front, regions, trials)
TRTDYNO_FIELDS(Report, results, round, comparisons, accuracy_comparisons, tuning)

Report result::decode_report(const Json& document) {
  require_known_format(document, kFormat);
  if (!document.at("results").is_array()) reject("it holds no results");
  return FieldReader().read<Report>(document);
}

Precision result::decode_precision(const Json& json) { return FieldReader().read<Precision>(json); }

Json result::encode(const Tuning& tuning) { return FieldWriter().write(tuning); }

}  // namespace trtdyno
