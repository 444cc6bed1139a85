#include "data/text/tokeniser.hpp"

#include "core/fail.hpp"
#include "data/images/presets.hpp"

namespace trtdyno::data {
namespace {

Tokeniser& lent_tokeniser() {
  static Tokeniser tokeniser;
  return tokeniser;
}

}  // namespace

void set_tokeniser(Tokeniser tokeniser) { lent_tokeniser() = std::move(tokeniser); }

void require_tokeniser(const fs::path& file) {
  if (!lent_tokeniser())
    reject(
        "{} holds text, and the native program has no tokeniser. It takes tokenised .npz files, "
        "with an array for each input. "
        "For text, `pip install 'trtdyno[text]'` and run `python3 -m trtdyno`",
        quote(file.string()));
}

TokenLists tokenise(const TokenRequest& request) { return lent_tokeniser()(request); }

fs::path find_tokenizer(const fs::path& given, const fs::path& model) {
  if (!given.empty()) {
    fs::path file = is_folder(given) ? given / "tokenizer.json" : given;
    if (!path_exists(file))
      reject("--tokenizer: {} does not exist; `save_pretrained` of a fast tokenizer writes it",
             quote(file.string()));
    return file;
  }
  const std::vector<fs::path> found = files_beside(model, {"tokenizer.json"});
  if (found.empty())
    reject("there is no tokenizer.json beside the model; give its folder with --tokenizer");
  return found.front();
}

std::vector<fs::path> tokenizer_files(const fs::path& model) {
  return files_beside(model, {"tokenizer.json", "tokenizer_config.json"});
}

std::vector<fs::path> tokenizer_configs(const fs::path& tokenizer, const fs::path& model) {
  std::vector<fs::path> files = files_beside(tokenizer, {"tokenizer_config.json"});
  std::ranges::copy(files_beside(model, {"config.json"}), std::back_inserter(files));
  return files;
}

}  // namespace trtdyno::data
