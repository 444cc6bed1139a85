#include "trtexec/timing.hpp"

#include <deque>
#include <span>
#include <thread>

#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace trtdyno::cli::trtexec {
namespace {

using Sessions = std::span<const std::unique_ptr<runtime::Session>>;

bool is_on(const Flags& flags, const std::string& on, const std::string& off, bool by_default) {
  if (flags.has(on) && flags.has(off))
    reject("--{} and --{} contradict each other; keep one", on, off);
  return flags.has(on) || (by_default && !flags.has(off));
}

Nanos from_ms(double ms) { return to_nanos(std::chrono::duration<double, std::milli>(ms)); }

/// One query on each stream is an iteration.
void issue(Sessions sessions, const RunPlan& plan, const Reporter& reporter, Trace& trace) {
  const std::size_t depth = plan.exposes_copies ? 1 : sessions.front()->depth();
  const Nanos warm = trace.origin + from_ms(plan.warmup_ms);
  const std::size_t fewest =
      static_cast<std::size_t>(std::max(plan.iterations, 1)) * sessions.size();
  for (std::size_t in_flight = 0; true; --in_flight) {
    reporter.throw_if_cancelled();
    const bool more =
        trace.queries.size() + (trace.queries.empty() ? 0 : in_flight * sessions.size()) < fewest ||
        now() < warm + from_ms(1000 * plan.duration_s);
    for (; more && in_flight < depth; ++in_flight) {
      for (const auto& session : sessions) session->submit();
    }
    if (in_flight == 0) return;
    for (const auto& session : sessions) {
      const runtime::Timestamps times = session->collect();
      times.compute_start < warm ? static_cast<void>(++trace.warmups)
                                 : trace.queries.push_back(times);
    }
    if (plan.idle_ms > 0) std::this_thread::sleep_for(from_ms(plan.idle_ms));
  }
}

Trace issue_all(Sessions sessions, const RunPlan& plan, const Reporter& reporter) {
  std::this_thread::sleep_for(from_ms(plan.sleep_ms));
  Trace all{.origin = now()};
  std::vector<Trace> traces(plan.threads ? sessions.size() : 1, all);
  in_parallel(traces.size(), traces.size(), [&](std::size_t at) {
    issue(plan.threads ? sessions.subspan(at, 1) : sessions, plan, reporter, traces[at]);
  });
  for (const Trace& trace : traces) {
    all.warmups += trace.warmups;
    all.queries.insert(all.queries.end(), trace.queries.begin(), trace.queries.end());
  }
  std::ranges::stable_sort(all.queries, {}, &runtime::Timestamps::start);
  return all;
}

}  // namespace

RunPlan::RunPlan(const Flags& flags, const Host& host)
    : warmup_ms(flags.number("warmUp", 200)),
      duration_s(flags.number("duration", 3)),
      iterations(flags.count("iterations", 10)),
      idle_ms(flags.number("idleTime", 0)),
      sleep_ms(flags.number("sleepTime", 0)),
      streams(flags.count("infStreams", 1)),
      exposes_copies(flags.has("exposeDMA")),
      copies(is_on(flags, "includeDataTransfers", "noDataTransfers",
                   !host.has_defaults_of_11() && !host.on_cpu())),
      graph(is_on(flags, "useCudaGraph", "noCudaGraph", host.has_defaults_of_11())),
      spins(is_on(flags, "useSpinWait", "noSpinWait", host.has_defaults_of_11())),
      profiles(flags.has("dumpProfile") || flags.has("exportProfile")),
      profiles_apart(flags.has("separateProfileRun") || host.has_defaults_of_11()),
      threads(flags.has("threads")),
      persistent_l2_share(flags.number("persistentCacheRatio", 0)) {
  if (persistent_l2_share > 1) reject("--persistentCacheRatio: expected 0 to 1");
  if (streams < 1 || streams > 64) reject("--infStreams: expected 1 to 64, got {}", streams);
  if (host.on_cpu() && (copies || graph || streams > 1))
    reject("--includeDataTransfers, --useCudaGraph and --infStreams need a GPU; leave them out");
  if (profiles && host.is_onnxruntime() && !host.on_cpu())
    reject("ort-cuda cannot time layers; leave out --dumpProfile and --exportProfile");
}

Trace run_queries(const runtime::Engine& engine, const TensorMap& inputs, const RunPlan& plan,
                  bool profiled, const Reporter& reporter) {
  const runtime::SessionOptions options{
      .copies = plan.copies,
      .cuda_graph = plan.graph && !profiled ? std::nullopt : std::optional(false),
      .profile_layers = profiled,
      .overlap_copies = !plan.exposes_copies,
      .sleeps = !plan.spins,
      .reporter = reporter,
      .persistent_l2_share = plan.persistent_l2_share};
  std::vector<std::unique_ptr<runtime::Session>> sessions;
  while (std::ssize(sessions) < (profiled ? 1 : plan.streams)) {
    runtime::Session& session = *sessions.emplace_back(engine.open(options));
    session.set_inputs(inputs);
    session.submit();
    session.collect();
  }
  if (!options.cuda_graph && !sessions.front()->uses_cuda_graph())
    reporter.warn(
        "graph-not-captured",
        "The engine has operations that are not permitted under CUDA graph capture, so it runs "
        "without a graph.");
  Trace trace = issue_all(sessions, plan, reporter);
  trace.outputs = sessions.front()->outputs();
  if (profiled) trace.layers = sessions.front()->layer_times();
  return trace;
}

}  // namespace trtdyno::cli::trtexec
