// Greedy decoding, timed.
#pragma once

#include <memory>

#include "data/decoder_ports.hpp"
#include "measure/schedule.hpp"
#include "trtdyno/result/serving.hpp"

namespace trtdyno::measure {

/// Each row's best token, from logits of which the last position counts.
Tensor best_tokens(const Tensor& logits);

/// Each of its inferences is a whole generation from `prompt`, with the cache left on the device.
/// The samples' members are the first token, the later ones' mean, and the engine's own step.
class GenerationSchedule final : public Schedule {
 public:
  GenerationSchedule(runtime::Session& session, data::DecoderPorts ports, Tensor prompt,
                     std::int64_t new_tokens);

  void run(const More& more, Samples& samples) override;
  Generation summarise(const Samples& samples, double target_error) const;

 private:
  void generate(Samples& samples);

  runtime::Session& session_;
  data::DecoderPorts ports_;
  Tensor prompt_;
  std::int64_t new_tokens_;
  std::vector<runtime::Carried> carried_;
  std::vector<std::int64_t> tokens_;
};

}  // namespace trtdyno::measure
