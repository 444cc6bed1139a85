#include <numeric>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/names.hpp"
#include "core/text_file.hpp"
#include "core/units.hpp"
#include "data/dimension_roles.hpp"
#include "data/text/text_set.hpp"
#include "data/text/tokeniser.hpp"
#include "stats/bootstrap.hpp"
#include "stats/correlation.hpp"
#include "tasks/labelled_set.hpp"
#include "tasks/resampled_task.hpp"

namespace trtdyno::tasks {
namespace {

/// What sentence-transformers keeps beside a model, or else the mean.
std::string stated_pooling(const fs::path& model) {
  const std::vector<fs::path> files = data::files_beside(model, {"1_Pooling/config.json"});
  const Json config = files.empty() ? Json() : try_parse_json(read_text_file(files.front()));
  if (!config.is_object() || config.value("pooling_mode_mean_tokens", Json()) == true ||
      config.value("pooling_mode", Json()) == "mean")
    return "mean";
  if (config.value("pooling_mode_cls_token", Json()) == true ||
      config.value("pooling_mode", Json()) == "cls")
    return "first";
  reject("{} pools neither by the mean nor by the first token; export the model with its pooling",
         quote(files.front().string()));
}

double cosine_of(const std::vector<double>& a, const std::vector<double>& b) {
  const auto dot = [](const auto& one, const auto& other) {
    return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
  };
  return dot(a, b) / std::max(std::sqrt(dot(a, a) * dot(b, b)), 1e-300);
}

/// How well the cosine of two sentences' embeddings ranks the pairs.
class Similarity final : public ResampledTask {
 public:
  Similarity(const data::TextSet& set, const Subject& subject)
      : set_(set),
        pooling_(subject.options.task.pooling),
        wants_predictions_(subject.wanted.predictions) {
    if (subject.wanted.per_class) reject("--per-class: the task similarity has no classes");
    Names usual{"last_hidden_state", "token_embeddings"};
    if (pooling_.empty()) usual.insert(usual.begin(), "sentence_embedding");
    const Port& output = find_output(subject, usual);
    output_ = output.name;
    if (!pooling_.empty()) require_choice("--pooling", pooling_, {"mean", "first"});
    const bool is_pooled = output.rank_known && output.shape.size() == 2;
    if (is_pooled && !pooling_.empty())
      reject("--pooling: the output {} is pooled already; leave the option out", quote(output_));
    if (!is_pooled && pooling_.empty()) pooling_ = stated_pooling(subject.hints.model);

    Names cells;
    std::tie(cells, source_) =
        set.label_cells(subject.feed, subject.options.labels, subject.reporter);
    for (const std::string& cell : cells) {
      const auto grade = to_number(cell);
      if (!grade)
        reject("{} has {} in {}; a similarity is a number, with a point for its decimals",
               set.name_of(2 * grades_.size()), quote(cell), printable(source_));
      grades_.push_back(*grade);
    }
    if (std::ranges::min(grades_) == std::ranges::max(grades_))
      reject("{} has one value only, so there is nothing to rank", printable(source_));
  }

  void add(const data::Batch& batch, const TensorMap& outputs) override {
    for (std::size_t row = 0; row < batch.samples.size(); ++row) {
      const std::size_t sample = batch.samples[row];
      const auto [before, first] =
          std::exchange(last_, {sample, embedding_in(outputs.at(output_), batch, row)});
      if (sample % 2 == 0 || before + 1 != sample || first.empty()) continue;
      const double cosine = cosine_of(first, last_.second);
      not_finite_ += std::isfinite(cosine) ? 0U : 1U;
      cosines_.names.push_back(set_.name_of(sample));
      cosines_.values.push_back(std::isfinite(cosine) ? cosine : 0);
      seen_grades_.push_back(grades_[sample / 2]);
    }
  }

  std::size_t count() const override { return seen_grades_.size(); }
  std::string fingerprint() const override {
    return content_hash({std::as_bytes(std::span(grades_))}) + pooling_;
  }

 protected:
  Figures work_out() const override {
    const stats::Ranker ours(cosines_.values);
    const stats::Ranker theirs(seen_grades_);
    const auto or_zero = [](double value) { return std::isfinite(value) ? value : 0; };
    const auto spearman = [&](std::span<const float> weights) {
      return or_zero(stats::correlation(ours.ranks(weights), theirs.ranks(weights), weights));
    };
    const std::vector<float> once(count(), 1);
    Figures found{
        {.name = "similarity",
         .metric = "spearman",
         .values = {{"spearman", spearman(once)},
                    {"pearson", or_zero(stats::correlation(cosines_.values, seen_grades_, once))}},
         .labels = source_,
         .method = fmt::format("the cosine of {}{}", output_,
                               pooling_.empty() ? "" : ", with " + pooling_ + " pooling")},
        stats::resample(count(), spearman)};
    if (wants_predictions_) found.task.predictions = cosines_.to_csv("cosine");
    if (not_finite_ > 0) found.diagnostics.push_back(outputs_not_finite(not_finite_));
    return found;
  }

  std::vector<DifferingSample> most_different(const ScoredTask& baseline) const override {
    return cosines_.against(dynamic_cast<const Similarity&>(baseline).cosines_);
  }

 private:
  /// A sum, since the cosine has no use for the length.
  std::vector<double> embedding_in(const Tensor& output, const data::Batch& batch,
                                   std::size_t row) const {
    const Shape& shape = output.shape();
    const auto mask = std::ranges::find_if(
        batch.inputs, [](const auto& entry) { return data::is_mask({.name = entry.first}); });
    if (shape.size() < 2 || shape.size() > 3 || std::cmp_not_equal(shape[0], batch.rows) ||
        shape.back() < 2 ||
        (shape.size() == 3 && mask != batch.inputs.end() &&
         mask->second.shape() != Shape{shape[0], shape[1]}))
      reject(
          "the output {} is {}, which is no embedding of each sentence or of each token; check "
          "--scores",
          quote(output_), format_shape(shape));
    const auto tokens = static_cast<std::size_t>(shape.size() == 3 ? shape[1] : 1);
    std::vector<double> sum(static_cast<std::size_t>(shape.back()));
    for (std::size_t token = row * tokens; token < (row + 1) * tokens; ++token) {
      if (shape.size() == 3 && mask != batch.inputs.end() && mask->second.get(token) == 0) continue;
      for (std::size_t at = 0; at < sum.size(); ++at)
        sum[at] += output.get(token * sum.size() + at);
      if (pooling_ == "first") break;
    }
    return sum;
  }

  const data::TextSet& set_;
  std::string pooling_;
  bool wants_predictions_;
  std::string output_;
  std::string source_;
  /// Of every row, and of those that were run.
  std::vector<double> grades_;
  std::vector<double> seen_grades_;
  SampleFigures cosines_;
  /// The last sentence's place and embedding.
  std::pair<std::size_t, std::vector<double>> last_;
  std::size_t not_finite_ = 0;
};

}  // namespace

LabelledSet open_similarity(const std::string& source) {
  if (!data::is_text_source(source))
    reject("--task similarity needs --data with pairs of sentences, as .csv, .tsv or .jsonl");
  data::require_tokeniser(source);
  const auto set = std::make_shared<const data::TextSet>(data::read_text_rows(source), true);
  return {"similarity", "spearman", set, 1,
          [set](const Subject& subject) { return std::make_unique<Similarity>(*set, subject); }};
}

}  // namespace trtdyno::tasks
