#include "data/text/text_set.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "data/dimension_roles.hpp"
#include "data/labels/text_table.hpp"
#include "data/profiles.hpp"
#include "data/sets/prefetcher.hpp"
#include "data/shape_solver.hpp"
#include "data/text/tokeniser.hpp"

namespace trtdyno::data {

struct TextFeed {
  TokenLists tokens;
  std::vector<std::size_t> columns;
  /// Shorter texts are padded to it.
  std::size_t least_length = 1;
};

namespace {

enum class TokenRole { other, ids, mask, types, positions };

TokenRole role_of(const Port& input) {
  if (input.shape.size() != 2) return TokenRole::other;
  const std::string name = lowercase(input.name);
  if (is_mask(input)) return TokenRole::mask;
  if (!is_integer(input.dtype) || contains(name, "decoder") || contains(name, "label"))
    return TokenRole::other;
  if (contains(name, "type") || contains(name, "segment")) return TokenRole::types;
  return contains(name, "position") ? TokenRole::positions : TokenRole::ids;
}

const Port& find_ids(const std::vector<Port>& inputs) {
  if (std::ranges::count(inputs, TokenRole::ids, role_of) != 1)
    reject(
        "text needs a model with one input for its tokens, such as input_ids, beside "
        "attention_mask and token_type_ids; "
        "give the inputs as arrays in a .npz file. They are:{}",
        list_inputs(inputs));
  return *std::ranges::find(inputs, TokenRole::ids, role_of);
}

/// What the input fixes, or else what an engine's profile allows and the options say.
std::optional<std::int64_t> longest_for(const Port& ids, std::optional<std::int64_t> asked) {
  if (asked && *asked < 1) reject("--max-length must be at least 1");
  std::optional<std::int64_t> most;
  if (ids.shape_range) most = ids.shape_range->max.at(1);
  if (ids.shape[1] >= 0) most = ids.shape[1];
  if (asked && most && *asked > *most)
    reject("--max-length {}: the input {} takes at most {} tokens", *asked, quote(ids.name), *most);
  return asked ? asked : most;
}

Tensor row_for(const TensorInfo& input, const TextFeed& text, std::size_t sample) {
  const TokenLists& tokens = text.tokens;
  const std::vector<std::int32_t>& ids = tokens.ids[sample];
  const std::size_t length = std::max(ids.size(), text.least_length);
  const std::size_t start = tokens.pads_left ? length - ids.size() : 0;
  const TokenRole role = role_of({.name = input.name, .dtype = input.dtype, .shape = input.shape});
  Tensor row(input.dtype, {static_cast<std::int64_t>(length)});
  for (std::size_t at = 0; role == TokenRole::ids && at < length; ++at) row.set(at, tokens.pad_id);
  for (std::size_t at = 0; at < ids.size(); ++at) {
    if (role == TokenRole::ids) row.set(start + at, ids[at]);
    if (role == TokenRole::mask) row.set(start + at, 1);
    if (role == TokenRole::types) row.set(start + at, tokens.types[sample][at]);
    if (role == TokenRole::positions) row.set(start + at, static_cast<double>(at));
  }
  return row;
}

/// A batch of one takes each text at its own length. A larger one is padded to the longest of all.
Feed feed_of(TextFeed text, const Port& ids, const std::vector<Port>& inputs, const Names& fed) {
  std::vector<std::int64_t> lengths;
  for (const auto& one : text.tokens.ids) lengths.push_back(std::ssize(one));
  std::ranges::sort(lengths);
  const std::int64_t batch = ids.shape[0] < 0 ? 1 : ids.shape[0];
  const std::int64_t least =
      std::max({std::int64_t{1}, ids.shape[1], batch > 1 ? lengths.back() : 0,
                ids.shape_range ? ids.shape_range->min.at(1) : 0});
  text.least_length = static_cast<std::size_t>(least);
  const auto shape = [&](std::int64_t length) { return Shape{batch, std::max(length, least)}; };

  Feed feed{
      .batch = batch, .ports = inputs, .text = std::make_shared<const TextFeed>(std::move(text))};
  const ShapeRange range{shape(lengths.front()), shape(lengths[lengths.size() / 2]),
                         shape(lengths.back())};
  for (const std::string& name : fed) {
    feed.inputs.push_back({name, find_named(inputs, name)->dtype, range.opt});
    if (range.min != range.max) feed.shape_ranges[name] = range;
  }
  return feed;
}

}  // namespace

std::string TextSet::name_of(std::size_t index) const {
  return fmt::format("line {}", table_.rows[index / samples_in_row()].line);
}

Names TextSet::fed_inputs(const std::vector<Port>& inputs) const {
  Names names;
  for (const Port& input : inputs) {
    if (role_of(input) != TokenRole::other && !contains(input.name, "decoder"))
      names.push_back(input.name);
  }
  return names;
}

std::pair<Names, std::string> TextSet::label_cells(const Feed& feed, const LabelOptions& options,
                                                   const Reporter& reporter) const {
  if (!options.list.empty())
    reject(
        "--labels is for images; {} holds its labels in a column. For their indices, give "
        "--class-map",
        quote(table_.file));
  std::vector<std::size_t> others;
  Names texts;
  for (std::size_t at = 0; at < table_.heading.size(); ++at) {
    if (!holds(feed.text->columns, at)) others.push_back(at);
  }
  for (const std::size_t at : feed.text->columns) texts.push_back(quote(table_.heading[at]));
  const std::size_t column = find_label_column(table_.heading, others, options.column, table_.file);
  reporter.note("columns-chosen",
                "taking {0} and the labels from the column {label:?} (set it with --label-column)",
                "the text from " + join(texts, " with "),
                fmt::arg("label", table_.heading[column]));
  Names cells = table_.column(column);
  for (std::string& cell : cells) cell = std::string(trim(cell));
  if (const auto empty = std::ranges::find(cells, ""); empty != cells.end())
    reject("line {} of {} has no label; add it",
           table_.rows[static_cast<std::size_t>(empty - cells.begin())].line, quote(table_.file));
  return {cells, fmt::format("the column {} of {}", quote(table_.heading[column]), table_.file)};
}

Labels TextSet::labels(const Feed& feed, const LabelOptions& options, std::int64_t classes,
                       const Reporter& reporter) const {
  Names lines;
  for (std::size_t at = 0; at < size(); ++at) lines.push_back(name_of(at) + " of " + table_.file);
  const auto [cells, source] = label_cells(feed, options, reporter);
  return label_samples(cells, source, {lines, options, classes, feed.classes, reporter});
}

/// Unasked, only a classifier takes two columns as a pair.
std::vector<std::size_t> TextSet::columns_for(const FeedRequest& request) const {
  const Options& options = request.options;
  std::vector<std::size_t> columns =
      find_text_columns(table_, options.text.columns, options.labels.column);
  if (apart_ && columns.size() != 2)
    reject("similarity needs two columns of text in {}; name them with --text-column A,B",
           quote(table_.file));
  const auto& outputs = request.hints.signature.outputs;
  const bool classifies =
      options.task.name == "classify" ||
      std::ranges::none_of(outputs, [](const Port& output) { return output.shape.size() > 2; });
  if (!apart_ && !classifies && options.text.columns.empty()) columns.resize(1);
  return columns;
}

Feed TextSet::feed(const FeedRequest& request, const Reporter& reporter) const {
  const TextOptions& options = request.options.text;
  if (request.options.images != ImageOptions{})
    reject("{} holds text, so options for images cannot apply; leave them out", quote(table_.file));
  const Port& ids = find_ids(request.sized);
  TextFeed text{.columns = columns_for(request)};
  TokenRequest wanted{.tokenizer = find_tokenizer(options.tokenizer, request.hints.model),
                      .max_length = longest_for(ids, options.max_length)};
  wanted.configs = tokenizer_configs(wanted.tokenizer, request.hints.model);
  const Names firsts = table_.column(text.columns.front());
  const Names seconds = text.columns.size() > 1 ? table_.column(text.columns.back()) : Names();
  for (std::size_t row = 0; row < firsts.size(); ++row) {
    wanted.texts.push_back(firsts[row]);
    if (!seconds.empty()) (apart_ ? wanted.texts : wanted.seconds).push_back(seconds[row]);
  }
  text.tokens = tokenise(wanted);
  reporter.note(
      "text-tokenised", "tokenising the column {column:?} with {tokenizer:?}",
      fmt::arg("column",
               table_.heading[text.columns.front()] +
                   (text.columns.size() > 1 ? "," + table_.heading[text.columns.back()] : "")),
      fmt::arg("tokenizer", wanted.tokenizer.string()));
  if (text.tokens.cut > 0)
    reporter.note("texts-cut", "{texts} of {0} are longer than the model takes, and are cut short",
                  plural(size(), "text"), fmt::arg("texts", text.tokens.cut));
  Feed feed = feed_of(std::move(text), ids, request.inputs, fed_inputs(request.inputs));
  feed.classes = request.hints.classes;
  return feed;
}

std::unique_ptr<SampleStream> TextSet::stream(std::vector<Feed> feeds, Places places) const {
  const auto depth = static_cast<std::size_t>(std::ranges::max(feeds, {}, &Feed::batch).batch) + 1;
  const auto make = [feeds, places](std::size_t position, Sample& sample) {
    sample = {.index = places[position]};
    for (const Feed& feed : feeds) {
      std::vector<Tensor>& tensors = sample.tensors.emplace_back();
      for (const TensorInfo& input : feed.inputs)
        tensors.push_back(row_for(input, *feed.text, sample.index));
    }
  };
  return prefetch({make}, places.size(), depth);
}

}  // namespace trtdyno::data
