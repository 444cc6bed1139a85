#include "tasks/detection/box_reader.hpp"

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "data/images/detector_families.hpp"
#include "tasks/user_metric.hpp"

namespace trtdyno::tasks {
namespace {

/// Ultralytics takes no more to NMS.
constexpr std::size_t kMostCandidates = 30'000;

constexpr auto kHeads = std::to_array<Head>({
    {"yolov5", read_yolov5, 0.001, 0.6, 300, true},
    {"yolov8", read_yolov8, 0.001, 0.7, 300, true},
    {"yolox", read_yolox, 0.001, 0.65, 100},
    {"end-to-end", read_end_to_end, 0.001, {}, 300, true},
    {"detr", read_detr, 0, {}, 100},
    {"rt-detr", read_sigmoid_detr, 0, {}, 300},
    {"rf-detr", read_sigmoid_detr, 0, {}, 300},
    {"nms", read_after_nms},
});

Head head_for(const Subject& subject) {
  const TaskOptions& options = subject.options.task;
  Head head{.name = "a function", .min_score = -HUGE_VAL};
  if (!options.decoder) {
    const std::string& given = subject.options.images.decode;
    const std::string name = given.empty() ? data::stated_decoder(subject.hints) : given;
    if (name.empty())
      reject("the model does not tell what kind of detector it is; give --decode with {}",
             join(data::decoder_names()));
    head = *find_named(kHeads, data::exact_decoder(name, subject.hints.signature));
  }
  for (const auto& [option, share] :
       {std::pair{"--min-score", options.min_score}, {"--nms-iou", options.nms_iou}}) {
    if (share && !(*share >= 0 && *share <= 1)) reject("{}: expected a number from 0 to 1", option);
  }
  if (options.max_detections == 0U) reject("--max-detections must be at least 1");
  head.min_score = options.min_score.value_or(head.min_score);
  if (options.nms_iou) head.nms_iou = options.nms_iou;
  head.max_detections = options.max_detections.value_or(head.max_detections);
  return head;
}

/// An output without the batch's axis is the one image's.
TensorMap outputs_of_row(const TensorMap& outputs, std::size_t row, std::size_t rows) {
  TensorMap own;
  for (const auto& [name, tensor] : outputs) {
    Shape shape = tensor.shape();
    if (rows > 1 && (shape.empty() || std::cmp_not_equal(std::exchange(shape.front(), 1), rows)))
      reject("the output {} is {}, which has no row for each of {} images; give a batch of 1",
             quote(name), format_shape(tensor.shape()), rows);
    const std::size_t size = tensor.bytes().size() / rows;
    own.emplace(name, Tensor(tensor.dtype(), shape, tensor.bytes().subspan(row * size, size)));
  }
  return own;
}

bool row_has_nan(const TensorMap& floats, std::size_t row, std::size_t rows) {
  unsigned found = 0;
  for (const auto& [name, tensor] : floats) {
    const std::size_t size = tensor.size() / rows;
    for (const float value : floats_in(tensor).subspan(row * size, size))
      found |= std::isnan(value) ? 1U : 0U;
  }
  return found != 0;
}

Detection in_image(Detection box, const Geometry& geometry, bool clips) {
  const auto back = [&](double place, double scale, double offset, std::int64_t size) {
    const double own = (place - offset) / scale;
    return clips ? std::clamp(own, 0.0, static_cast<double>(size)) : own;
  };
  for (double* x : {&box.x0, &box.x1})
    *x = back(*x, geometry.scale_x, geometry.offset_x, geometry.width);
  for (double* y : {&box.y0, &box.y1})
    *y = back(*y, geometry.scale_y, geometry.offset_y, geometry.height);
  return box;
}

}  // namespace

double iou_of(const Detection& a, const Detection& b) {
  const double shared = std::max(0.0, std::min(a.x1, b.x1) - std::max(a.x0, b.x0)) *
                        std::max(0.0, std::min(a.y1, b.y1) - std::max(a.y0, b.y0));
  return shared > 0
             ? shared / ((a.x1 - a.x0) * (a.y1 - a.y0) + (b.x1 - b.x0) * (b.y1 - b.y0) - shared)
             : 0;
}

BoxReader::BoxReader(const Subject& subject, const data::Dataset& set, std::size_t categories)
    : subject_(subject), set_(set), categories_(categories), head_(head_for(subject)) {}

std::string BoxReader::describe() const {
  Names parts{fmt::format("decoded by {}", head_.name)};
  if (std::isfinite(head_.min_score))
    parts.push_back(fmt::format("scores above {:g}", head_.min_score));
  if (const auto iou = head_.nms_iou) parts.push_back(fmt::format("NMS at {:g}", *iou));
  if (head_.max_detections != SIZE_MAX)
    parts.push_back(fmt::format("at most {} an image", head_.max_detections));
  return join(parts);
}

/// Greedy NMS within each class.
BoxReader::Found BoxReader::finish(Candidates candidates, const Geometry& geometry) const {
  std::vector<Detection>& boxes = candidates.boxes;
  Found found{{.classes = candidates.classes}};
  found.is_finite = std::erase_if(boxes, [](const Detection& box) {
                      return !std::isfinite(box.x0 + box.y0 + box.x1 + box.y1 + box.score);
                    }) == 0;
  std::erase_if(boxes, [&](const Detection& box) { return box.score <= head_.min_score; });
  std::ranges::stable_sort(boxes, std::greater(), &Detection::score);
  std::map<std::int64_t, std::vector<Detection>> kept;
  for (const Detection& box : boxes | std::views::take(kMostCandidates)) {
    if (found.boxes.size() == head_.max_detections) break;
    if (const auto most = head_.nms_iou) {
      std::vector<Detection>& better = kept[box.label];
      if (std::ranges::any_of(better,
                              [&](const Detection& other) { return iou_of(box, other) > *most; }))
        continue;
      better.push_back(box);
    }
    found.boxes.push_back(in_image(box, geometry, head_.clips));
  }
  found.boxes.shrink_to_fit();
  return found;
}

std::vector<BoxReader::Found> BoxReader::read(const data::Batch& batch,
                                              const TensorMap& outputs) const {
  std::vector<Found> found(batch.samples.size());
  if (const Decoder& decoder = subject_.options.task.decoder) {
    for (std::size_t row = 0; row < found.size(); ++row)
      found[row] = finish(
          {decoder(outputs_of_row(outputs, row, batch.rows), describe_sample(set_, batch, row))},
          batch.geometry[row]);
    return found;
  }
  TensorMap widened;
  if (std::ranges::any_of(
          outputs, [](const auto& entry) { return entry.second.dtype() != DType::float32; })) {
    for (const auto& [name, tensor] : outputs) widened.emplace(name, cast(tensor, DType::float32));
  }
  const TensorMap& floats = widened.empty() ? outputs : widened;
  on_all_cores(found.size(), [&](std::size_t row) {
    found[row] = finish(
        head_.read({floats, subject_.hints.signature.outputs, row, batch.rows, batch.geometry[row],
                    head_.min_score, subject_.feed.classes.size(), categories_}),
        batch.geometry[row]);
    if (row_has_nan(floats, row, batch.rows)) found[row].is_finite = false;
  });
  return found;
}

std::optional<std::size_t> BoxReader::count_classes() const {
  const Shape size = subject_.feed.preprocessing.value_or(Preprocessing{}).size;
  if (head_.read == nullptr || size.empty()) return std::nullopt;
  TensorMap zeros;
  for (const Port& port : subject_.hints.signature.outputs) {
    Shape shape = port.shape;
    if (shape.size() < 3) return std::nullopt;
    shape.front() = 1;
    if (std::ranges::min(shape) < 0) return std::nullopt;
    zeros.emplace(port.name, Tensor(DType::float32, shape));
  }
  return head_
      .read({zeros,
             subject_.hints.signature.outputs,
             0,
             1,
             {.input_width = size[1], .input_height = size[0]},
             1,
             subject_.feed.classes.size(),
             categories_})
      .classes;
}

}  // namespace trtdyno::tasks
