// Hugging Face's `tokenizers`, which the Python package lends to this process.
#pragma once

#include <functional>
#include <optional>

#include "core/files.hpp"
#include "core/text.hpp"

namespace trtdyno::data {

struct TokenRequest {
  fs::path tokenizer;
  /// The model's configurations, which may tell its longest text and its padding.
  std::vector<fs::path> configs;
  Names texts;
  /// The second of each pair; empty if there are no pairs.
  Names seconds;
  std::optional<std::int64_t> max_length;
};

/// Without padding.
struct TokenLists {
  std::vector<std::vector<std::int32_t>> ids;
  std::vector<std::vector<std::int32_t>> types;
  std::int32_t pad_id = 0;
  bool pads_left = false;
  /// How many texts were cut short.
  std::size_t cut = 0;
};

using Tokeniser = std::function<TokenLists(const TokenRequest&)>;

void set_tokeniser(Tokeniser tokeniser);

/// Rejects text, here in `file`, where no tokeniser was set.
void require_tokeniser(const fs::path& file);

TokenLists tokenise(const TokenRequest& request);

/// The file `given`, or in that folder, or else beside the model. Rejects if there is none.
fs::path find_tokenizer(const fs::path& given, const fs::path& model);

/// Those that lie beside the model.
std::vector<fs::path> tokenizer_files(const fs::path& model);

/// The files of these folders that tell how a tokenizer is used.
std::vector<fs::path> tokenizer_configs(const fs::path& tokenizer, const fs::path& model);

}  // namespace trtdyno::data
