#pragma once

#include "data/sets/batch.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno::prepare {

/// What a caller wants of a set's samples.
struct FeedOptions {
  /// The batch, where neither the model nor the options set one.
  std::int64_t batch = 1;
  /// The caller knows the model to be a classifier, whatever its outputs look like.
  bool classifier = false;
  /// Rejects inputs that would have to be generated.
  bool only_real_inputs = false;
};

struct Feeding {
  data::Feed feed;
  /// The caller's, with the set's shapes, and without what was for reading the set.
  Options options;

  /// The inputs that `options` hold zeros for, in place of the set's samples.
  Names blank_inputs() const { return names_of(feed.inputs); }
};

/// Settles how `set` feeds a model with this `signature`, and rejects what cannot work.
Feeding plan_feeding(const data::Dataset& set, const Model& model, const Signature& signature,
                     Options options, const FeedOptions& wanted, const Reporter& reporter);

struct Fed {
  Prepared prepared;
  Feeding feeding;

  data::BatchLayout layout() const { return {feeding.feed, prepared.make_inputs()}; }
};

/// As prepare(), for the shapes of a set's samples.
Fed prepare_fed(const data::Dataset& set, const Model& model, const Options& options,
                const FeedOptions& wanted, const Reporter& reporter);

}  // namespace trtdyno::prepare
