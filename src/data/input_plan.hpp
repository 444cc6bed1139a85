#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "core/signature.hpp"
#include "data/given_inputs.hpp"
#include "data/shape_solver.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::data {

/// Where each input's shape and contents will come from. Making one checks the options and the
/// files against the model, so that bad input fails before any building.
class InputPlan {
 public:
  /// `profiles` are those that the engine will be built with, and `used_profile` picks the one that
  /// the inputs must lie in. An engine's signature carries its own ranges instead.
  InputPlan(Signature signature, const InputOptions& options, const std::vector<Profile>& profiles,
            int used_profile, const Reporter& reporter);

  /// The given profiles, completed, or else one that just holds these inputs.
  const std::vector<Profile>& profiles() const { return profiles_; }
  /// The samples in one inference: the batch dimension, or 1 where there is none.
  std::int64_t batch() const { return batch_; }
  std::uint64_t seed() const { return seed_; }
  std::size_t iterations() const { return given_.iterations.size(); }
  const Signature& signature() const { return signature_; }
  /// Of the first iteration.
  const std::map<std::string, Shape>& shapes() const { return shapes_.front(); }

  /// The inputs whose contents are made up.
  std::vector<Port> generated() const;
  /// Rejects such an input if its values decide how much work there is, unless the options ask
  /// for it.
  void require_real_work() const;

  /// Rejects what would make make() fail for the model's own types: an input that cannot be
  /// generated, a wrong type, too little memory.
  void check_contents() const;

  /// One iteration's tensors, in the types of `engine_inputs`, which a build may have changed.
  TensorMap make(const std::vector<Port>& engine_inputs, std::size_t iteration = 0) const;

 private:
  void set_lengths(const Port& input);
  ShapeSolver solve_given(const InputOptions& options, const TensorMap& tensors) const;
  void add_profiles(const std::vector<Profile>& given, int used, const ShapeSolver& solver);
  void add_values_to(Profile& profile) const;
  Profile enclosing_profile() const;
  Tensor make_one(const Port& input, DType dtype, std::size_t iteration) const;

  Signature signature_;
  std::uint64_t seed_;
  bool allows_generated_;
  Reporter reporter_;
  GivenInputs given_;
  std::vector<std::map<std::string, Shape>> shapes_;
  std::vector<Profile> profiles_;
  std::int64_t batch_ = 1;
};

/// Rejects a port that is no numeric tensor.
void require_tensors(const Signature& signature);

/// The error for an input whose values set shapes and were not given.
[[noreturn]] void ask_for_values(const Port& input);

/// Rejects an input that is to be generated for a timing, if its values decide the work.
void require_idle_values(const Port& input);

/// A small integer tensor's elements.
Shape values_of(const Tensor& tensor);

/// `tensor` in the type that an engine takes. Only int64 to int32, where the values fit, and
/// float32 or 8-bit integers to a type that NumPy lacks are converted; anything else is rejected.
Tensor adapt_type(const Tensor& tensor, const std::string& input, DType dtype);

}  // namespace trtdyno::data
