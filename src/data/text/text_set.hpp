#pragma once

#include "data/sets/dataset.hpp"
#include "data/text/text_rows.hpp"

namespace trtdyno::data {

/// Rows of text, which each feed tokenises in its own way.
class TextSet final : public Dataset {
 public:
  /// With `apart`, each of a row's two texts is a sample of its own.
  TextSet(TextRows rows, bool apart) : table_(std::move(rows)), apart_(apart) {}

  std::size_t size() const override { return table_.rows.size() * samples_in_row(); }
  std::size_t samples_in_row() const override { return apart_ ? 2 : 1; }
  bool holds_text() const override { return true; }
  std::string name_of(std::size_t index) const override;
  Names fed_inputs(const std::vector<Port>& inputs) const override;

  /// The labels' cells, and a name for their source.
  std::pair<Names, std::string> label_cells(const Feed& feed, const LabelOptions& options,
                                            const Reporter& reporter) const;
  Labels labels(const Feed& feed, const LabelOptions& options, std::int64_t classes,
                const Reporter& reporter) const override;
  Feed feed(const FeedRequest& request, const Reporter& reporter) const override;
  std::unique_ptr<SampleStream> stream(std::vector<Feed> feeds, Places places) const override;

 private:
  std::vector<std::size_t> columns_for(const FeedRequest& request) const;

  TextRows table_;
  bool apart_;
};

}  // namespace trtdyno::data
