#include "prepare/real_inputs.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/given_inputs.hpp"
#include "data/sets/image_files.hpp"
#include "data/sets/image_set.hpp"
#include "prepare/decoding.hpp"
#include "prepare/feeding.hpp"

namespace trtdyno::prepare {
namespace {

/// A raw file may start as an image does, so a file goes by its name.
bool gives_images(const InputFile& file) {
  return is_folder(file.path) ? data::is_image_source(file.path)
                              : data::is_named_as_image(file.path);
}

class SetsReader {
 public:
  SetsReader(const Model& model, const Options& options, const Reporter& reporter)
      : model_(model), options_(options), reporter_(reporter) {}

  void read(const data::Dataset& set, const Signature& signature, std::size_t count, bool is_all,
            RealInputs& real) const {
    const Feeding feeding =
        plan_feeding(set, model_, signature, options_, {.checks_the_rest = is_all}, reporter_);
    const data::Feed& feed = feeding.feed;
    const auto batch = static_cast<std::size_t>(feed.batch);
    std::vector<TensorMap> runs;
    data::batches_of(set, {{feed}}, set.spread(std::min(std::max(count, batch), set.size())),
                     data::ShortBatch::leave_out, reporter_)
        .for_each(
            [&](std::size_t /*feed*/, const data::Batch& read) { runs.push_back(read.inputs); });
    data::merge_runs(real.options.inputs.runs, std::move(runs), "a set of samples");
    if (feed.preprocessing) real.preprocessing = feed.preprocessing;
  }

 private:
  const Model& model_;
  const Options& options_;
  const Reporter& reporter_;
};

}  // namespace

bool has_sets_to_read(const InputOptions& inputs) {
  return (inputs.generate && inputs.runs.empty()) || !inputs.data.source.empty() ||
         std::ranges::any_of(inputs.files, gives_images);
}

RealInputs read_real_inputs(const Model& model, const Signature& signature, Options options,
                            const Reporter& reporter) {
  if (options.inputs.data.samples && options.inputs.data.source.empty())
    reject("--samples applies with --data; add that, or leave it out");
  if (options.inputs.generate) return {with_decoder_steps(model, std::move(options), reporter)};
  if (!has_sets_to_read(options.inputs)) return {std::move(options)};
  const DataOptions data = std::exchange(options.inputs.data, {});
  std::vector<InputFile> images;
  std::ranges::copy_if(options.inputs.files, std::back_inserter(images), gives_images);
  std::erase_if(options.inputs.files, gives_images);
  RealInputs real{without_data_options(options)};
  const SetsReader reader(model, options, reporter);
  for (const auto& [name, path] : images) {
    Signature own = signature;
    if (!name.empty() && find_named(own.inputs, name) == nullptr)
      reject_unknown("--input", "input", name, names_of(own.inputs));
    std::erase_if(own.inputs, [&, &wanted = name](const Port& input) {
      return !wanted.empty() && input.name != wanted;
    });
    const auto set = data::open_images(path, reporter);
    reader.read(*set, own, set->size(), false, real);
  }
  if (!data.source.empty()) {
    const auto set = data::open_dataset(data.source, data::Split::validation, "--data",
                                        signature.inputs, reporter);
    reader.read(*set, signature,
                data::samples_to_read(*set, data.samples, kUsualSamplesToTime, reporter),
                images.empty(), real);
  }
  return real;
}

}  // namespace trtdyno::prepare
