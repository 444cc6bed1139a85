#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/fail.hpp"
#include "core/reporter.hpp"
#include "core/signature.hpp"

namespace trtdyno::data {

/// Fills in the free dimensions of a model's inputs. Dimensions that share a name share a value.
///
/// A `source` says in messages where a value came from. The set_ functions reject what contradicts
/// the model or an earlier call; the default_ functions only fill what is still free.
class ShapeSolver {
 public:
  /// For a decoder, the request for missing shapes also names `--generate`.
  explicit ShapeSolver(std::vector<Port> inputs, bool is_decoder = false);

  void set_shape(const std::string& input, const Shape& shape, const std::string& source);
  void set_symbol(const std::string& symbol, std::int64_t value);
  void set_batch(std::int64_t batch);

  /// Takes the free dimensions from `other`, which solved the same inputs.
  void default_from(const ShapeSolver& other);
  /// From each input's profile, then 1 for a batch and 128 for tokens, with a note for each.
  void default_by_role(const Reporter& reporter);

  /// The shapes by input name. Throws MissingShapes if a dimension is still free, and rejects
  /// a shape outside its input's profile.
  std::map<std::string, Shape> solution() const;

  /// Plausible shapes for the inputs that still have a free dimension. `usual`, unless 0, is for
  /// the sizes that are no channels and no sums.
  std::map<std::string, Shape> example(std::int64_t usual = 0) const;

 private:
  struct Axis {
    std::size_t input;
    std::size_t axis;
  };

  std::vector<Axis> free_axes() const;
  std::optional<Names> as_dimensions(const std::map<std::string, Shape>& shapes) const;
  const Port& port(const Axis& at) const { return ports_[at.input]; }
  std::int64_t extent(const Axis& at) const { return shapes_[at.input][at.axis]; }
  /// The extent of a free batch dimension, if one is known.
  std::optional<std::int64_t> free_batch() const;
  std::optional<std::int64_t> extent_where(const std::function<bool(const Axis&)>& fits) const;
  std::optional<std::int64_t> sum_named_by(const Axis& at) const;
  std::string label(const Axis& at) const;
  void assign(const Axis& at, std::int64_t value, const std::string& source);
  [[noreturn]] void ask_for_the_rest() const;

  std::vector<Port> ports_;
  bool is_decoder_;
  std::vector<Shape> shapes_;
  std::vector<Names> sources_;
};

/// The error for dimensions that are still free.
class MissingShapes : public MissingArguments {
 public:
  MissingShapes(const std::string& message, Names arguments, const ShapeSolver& solver)
      : MissingArguments(message, std::move(arguments)),
        solver_(std::make_shared<const ShapeSolver>(solver)) {}
  std::map<std::string, Shape> example(std::int64_t usual) const { return solver_->example(usual); }

 private:
  std::shared_ptr<const ShapeSolver> solver_;
};

/// Rejects a shape that the input's fixed dimensions rule out.
void check_fits(const Port& input, const Shape& shape, const std::string& source);

/// Rejects a shape or values outside a profile's `range`. `noun` is "shape" or "value".
void check_in_range(const std::string& input, std::string_view noun, const Shape& actual,
                    const ShapeRange& range);

/// One indented line for each input: its name, type and shape.
std::string list_inputs(const std::vector<Port>& inputs);

}  // namespace trtdyno::data
