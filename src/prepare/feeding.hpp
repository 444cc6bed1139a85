#pragma once

#include "data/sets/batch.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno::prepare {

/// What a caller wants of a set's samples.
struct FeedOptions {
  /// The batch, where neither the model nor the options set one.
  std::int64_t batch = 1;
  /// Rejects inputs that would have to be generated.
  bool only_real_inputs = false;
  /// False where the set is only one of several sources.
  bool checks_the_rest = true;
};

struct Feeding {
  data::Feed feed;
  /// The caller's, with the set's shapes, and without what was for reading the set.
  Options options;

  /// The inputs that `options` hold zeros for, in place of the set's samples.
  Names blank_inputs() const { return names_of(feed.inputs); }
};

/// What the model and the files beside it tell. An engine's signature is not known before it loads.
data::PreprocessingHints hints_of(const Model& model);

/// Without what was for reading a set.
Options without_data_options(Options options);

/// Settles how `set` feeds a model with this `signature`, and rejects what cannot work.
Feeding plan_feeding(const data::Dataset& set, const Model& model, const Signature& signature,
                     Options options, const FeedOptions& wanted, const Reporter& reporter);

struct Fed {
  Prepared prepared;
  Feeding feeding;

  data::BatchLayout layout() const { return {feeding.feed, prepared.make_inputs()}; }
};

/// Gives the set for a model with these inputs.
using SetOpener = std::function<const data::Dataset&(const std::vector<Port>& inputs)>;

/// As prepare(), for the shapes of a set's samples.
Fed prepare_fed(const SetOpener& open, const Model& model, const Options& options,
                const FeedOptions& wanted, Intent intent, const Reporter& reporter);

}  // namespace trtdyno::prepare
