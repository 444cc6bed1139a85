#include "fuzz/targets.hpp"

#include <fstream>

#include "core/json_reading.hpp"
#include "data/labels/labels.hpp"
#include "data/npy.hpp"
#include "data/npz.hpp"
#include "data/polygraphy_json.hpp"
#include "data/shape_grammar.hpp"
#include "power/tegrastats_text.hpp"
#include "precision/calibration_file.hpp"
#include "report/html/page.hpp"
#include "report/overview.hpp"
#include "report/trace.hpp"
#include "tune/journal.hpp"
#include "tune/search.hpp"
#include "worker/wire.hpp"

namespace trtdyno::test {
namespace {

fs::path file_of(const std::string& content) {
  static const ScratchFolder folder;
  std::ofstream(folder.path() / "input", std::ios::binary) << content;
  return folder.path() / "input";
}

Tensor small_tensor() { return {DType::float16, {2, 3}}; }

std::string framed(worker::Message message) {
  std::string stream = "Welcome\n";
  for (const Bytes& part : worker::frame(std::move(message))) stream += part.text();
  return stream;
}

Report small_report() {
  const Distribution times{
      .count = 3, .median = 2, .median_interval = Interval{1, 3}, .samples = {1, 2, 3}};
  const Result result{.id = "a",
                      .mode = Mode{},
                      .latency_ms = times,
                      .throughput = Throughput{1, 1},
                      .layers = {{"conv", {}, 1, 1, {}, 1}},
                      .energy = Energy{.window_s = 1, .samples_w = {5, 6}},
                      .accuracy = Accuracy{.count = 2}};
  return {.results = {result},
          .comparisons = {{"a", "a", Verdict::faster, 0.01, 9, 2, Interval{1, 3}}},
          .tuning = Tuning{.winner = "a",
                           .held_out = {{"a", {0.5}}},
                           .regions = {{{"conv"}}},
                           .trials = {{.latency_ms = 1, .loss = Loss{.rms_error = 1}}}}};
}

void read_labels(const std::string& input, bool as_map) {
  LabelOptions options;
  (as_map ? options.class_map : options.list) = file_of(input);
  data::label_images({{"cat/1.jpg", "dog/2.jpg"}, options, 2, {}, Reporter()});
}

void read_messages(const std::string& input) {
  worker::FrameReader reader;
  reader.feed(input);
  while (const auto message = reader.next()) {
    read_or_reject("", "", [&] {
      if (worker::pass_on(message->json, Reporter())) return;
      message->json.at("kind") == "reply" ? std::ignore = worker::decode_reply(*message)
                                          : std::ignore = worker::decode_request(*message);
    });
  }
}

tuning::Space small_space() {
  const tuning::RegionTraits region{0, {{"int8", {tuning::Style::narrow}}}};
  return {{region, region}, {tuning::Style::fp32}, {"int8"}};
}

std::string small_journal() {
  const Trial narrow{
      "int8", "", "fp32", 2, Interval{1.9, 2.1}, 1, Loss{.value = 3, .rms_error = 0.1}};
  return tuning::encode({.attempts = {{small_space().plain("fp32"), {"fp32"}, {0.5, 0.5}},
                                      {small_space().plain("int8"), narrow}}});
}

void resume(const std::string& input) {
  const tuning::Space space = small_space();
  const tuning::Journal journal = tuning::decode_journal(input, "");
  tuning::check_fits(journal, space);
  tuning::Search search(space, 1, 0);
  for (const tuning::Attempt& attempt : journal.attempts) search.record(attempt);
  if (!journal.attempts.empty()) search.propose({});
}

void make_reports(const std::string& input) {
  report::Collection all;
  read_or_reject("", "", [&] { all.add(parse_json(input)); });
  report::to_html(all);
  report::to_trace(all.report);
  report::to_csv(all.report, all.gate);
  report::to_markdown(all.report, all.gate, all.warnings);
}

std::vector<FuzzTarget> make_targets() {
  const TensorMap tensors{{"x", small_tensor()}};
  const worker::RemoteRequest request{{.batches = {tensors}}};
  const worker::Reply reply{small_report()};
  return {
      {"shapes", {"a:1x3,'b:0':scalar"}, [](const auto& text) { data::parse_shapes("", {text}); }},
      {"profile",
       {"a:1x3..2x3..4x3,b:1..8"},
       [](const auto& text) { data::parse_profile("", text); }},
      {"words", {R"(ssh -o 'a b' "c\"d" e\ f)"}, [](const auto& text) { shell_words(text); }},
      {"npy",
       {data::encode_npy(small_tensor())},
       [](const auto& text) { data::decode_npy(as_bytes(text), ""); }},
      {"npz",
       {data::encode_npz(tensors)},
       [](const auto& text) { data::decode_npz(as_bytes(text), ""); }},
      {"polygraphy",
       {data::encode_polygraphy_inputs({tensors}), data::encode_polygraphy_outputs({tensors})},
       [](const auto& text) { data::decode_polygraphy(text, ""); }},
      {"tegrastats",
       {"RAM 1/8MB (lfb 1x4MB) CPU [1%@729] VDD_IN 4000mW/4100mW VDD_SOC 9/9\n"},
       [](const auto& text) { power::parse_tegrastats(text); }},
      {"labels",
       {"cat\ndog\n", "cat/1.jpg,0\ndog/2.jpg,1\n"},
       [](const auto& text) { read_labels(text, false); }},
      {"class-map",
       {R"({"cat": 0, "dog": 1})", "cat 0\ndog 1\n"},
       [](const auto& text) { read_labels(text, true); }},
      {"manifest",
       {runtime::encode_manifest({.precision = {.conversion = Conversion{}}, .inputs = {{"x"}}})},
       [](const auto& text) { runtime::decode_manifest(text); }},
      {"ranges",
       {"TRT-8503-EntropyCalibration2\nx: 3c010a14\n"},
       [](const auto& text) { precision::read_calibration(file_of(text)); }},
      {"protocol", {framed(worker::encode(request)), framed(worker::encode(reply))}, read_messages},
      {"journal", {small_journal()}, resume},
      {"results", {to_json(small_report())}, make_reports},
  };
}

}  // namespace

bool FuzzTarget::takes(const std::string& input) const {
  try {
    parse(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

const std::vector<FuzzTarget>& fuzz_targets() {
  static const std::vector<FuzzTarget> targets = make_targets();
  return targets;
}

}  // namespace trtdyno::test
