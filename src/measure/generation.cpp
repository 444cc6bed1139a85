#include "measure/generation.hpp"

#include <Eigen/Core>

#include <algorithm>
#include <cmath>

#include "core/cast.hpp"
#include "core/fail.hpp"
#include "stats/median_interval.hpp"

namespace trtdyno::measure {
namespace {

void add_span(Samples& samples, Nanos start, Nanos end) {
  samples.add({start, start, start, start, end, end}, start);
}

}  // namespace

Tensor best_tokens(const Tensor& logits) {
  const Tensor widened =
      logits.dtype() == DType::float32 ? Tensor(DType::float32, {0}) : cast(logits, DType::float32);
  const std::span<const float> scores =
      floats_in(logits.dtype() == DType::float32 ? logits : widened);
  const auto words = static_cast<std::size_t>(logits.shape().back());
  Tensor best(DType::int64, {logits.shape().front(), 1});
  for (std::size_t row = 0; row < best.size(); ++row) {
    const auto last = scores.subspan((row + 1) * (scores.size() / best.size()) - words, words);
    const float top = Eigen::Map<const Eigen::ArrayXf>(last.data(), std::ssize(last))
                          .maxCoeff<Eigen::PropagateNaN>();
    if (std::isnan(top))
      reject(
          "the logits are NaN, so no token can be chosen; `trtdyno check --generate` finds the "
          "cause");
    best.set(row, static_cast<double>(std::ranges::find(last, top) - last.begin()));
  }
  return best;
}

GenerationSchedule::GenerationSchedule(runtime::Session& session, data::DecoderPorts ports,
                                       Tensor prompt, std::int64_t new_tokens)
    : session_(session),
      ports_(std::move(ports)),
      prompt_(std::move(prompt)),
      new_tokens_(new_tokens) {
  for (const auto& [input, bytes] :
       ports_.cache_bytes({prompt_.shape().back(), new_tokens}, prompt_.shape().front()))
    carried_.push_back({ports_.present.at(input), input, bytes});
}

void GenerationSchedule::run(const More& more, Samples& samples) {
  samples.members.resize(3);
  while (more()) generate(samples);
}

void GenerationSchedule::generate(Samples& samples) {
  tokens_.clear();
  const Nanos start = now();
  Nanos first{};
  Nanos computing{};
  Tensor ids = prompt_;
  for (std::int64_t step = 0; step < new_tokens_; ++step) {
    step == 0
        ? session_.set_inputs(ports_.inputs_for(ids, 0))
        : session_.carry_over(carried_, ports_.inputs_for(ids, prompt_.shape().back() + step - 1));
    session_.submit();
    const runtime::Timestamps times = session_.collect();
    ids = best_tokens(session_.last_position(ports_.logits));
    tokens_.push_back(static_cast<std::int64_t>(ids.get(0)));
    if (step == 0) first = now();
    if (step > 0) computing += times.compute_end - times.compute_start;
  }
  const Nanos end = now();
  const std::int64_t later = std::max<std::int64_t>(new_tokens_ - 1, 1);
  add_span(samples, start, end);
  samples.span += end - start;
  add_span(samples.members[0], start, first);
  add_span(samples.members[1], first, first + (end - first) / later);
  add_span(samples.members[2], first, first + computing / later);
}

Generation GenerationSchedule::summarise(const Samples& samples, double target_error) const {
  const auto describe = [&](std::size_t member) {
    Distribution times = stats::describe(samples.members.at(member).latency, target_error);
    if (auto& interval = times.median_interval) {
      const double between = samples.error_between_processes * times.median;
      interval = {times.median - std::hypot(times.median - interval->lo, between),
                  times.median + std::hypot(interval->hi - times.median, between)};
    }
    return times;
  };
  Generation found{.prompt_tokens = prompt_.shape().back(),
                   .new_tokens = new_tokens_,
                   .first_token_ms = describe(0),
                   .tokens = tokens_};
  if (new_tokens_ == 1) return found;
  const Distribution& token = found.token_ms.emplace(describe(1));
  found.step_ms = describe(2);
  const double per_ms = 1000 * static_cast<double>(prompt_.shape().front());
  found.tokens_per_s = per_ms / token.median;
  if (const auto& ms = token.median_interval)
    found.tokens_per_s_interval = {per_ms / ms->hi, per_ms / ms->lo};
  return found;
}

}  // namespace trtdyno::measure
