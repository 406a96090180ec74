#include "scenarios/run.hpp"

#include <array>

#include <fmt/format.h>

#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "support/error.hpp"

namespace orrery::scenarios {
namespace {

template <class... Values>
void require(bool holds, fmt::format_string<Values...> message, Values&&... values) {
  if (!holds) throw InputError(fmt::format(message, std::forward<Values>(values)...));
}

void complete_variant(Run& run) {
  if (run.is_probe()) {
    require(run.runtime == Runtime::mpi, "the {} probe does not run under {}; leave runtime empty",
            name_of(run.workload), name_of(run.runtime));
    run.variant.reset();
    return;
  }
  const auto [usual, other] = variants_of(run.runtime, run.workload);
  run.variant = run.variant.value_or(usual);
  require(run.variant == usual || run.variant == other,
          "variant {} does not go with {} under {}; use {} or {}", name_of(*run.variant),
          name_of(run.workload), name_of(run.runtime), name_of(usual), name_of(other));
  require(run.variant != Variant::llvm || run.api != Api::hip,
          "variant llvm runs OpenMP target kernels, not hip; use api openmp, or leave it empty");
}

void check_layout(const Run& run) {
  const long ranks = run.ranks_per_node;
  const long workers = run.workers_per_node;
  require(workers % ranks == 0 || ranks % workers == 0,
          "impossible layout: {} workers_per_node cannot be split over {} ranks_per_node; make "
          "one a multiple of the other",
          workers, ranks);
  require(run.runtime != Runtime::mpp || ranks == 1,
          "impossible layout: mpp has one proxy a node, not {} ranks_per_node; use "
          "workers_per_node for its devices",
          ranks);
  const bool pair = run.workload == Workload::pingpong || run.workload == Workload::stream;
  require(!pair || run.ranks() == 2,
          "impossible layout: {} takes 2 ranks, not {}; use nodes=2 for the network, or "
          "ranks_per_node=2 for one node",
          name_of(run.workload), run.ranks());
  require(run.workload != Workload::flows || run.ranks() % 2 == 0,
          "impossible layout: flows pairs the ranks; use an even number, not {}", run.ranks());
}

void complete_bodies(Run& run) {
  require(run.bodies > 0, "workload {} needs bodies; give their number", name_of(run.workload));
  if (run.workload == Workload::force_kernel) {
    if (run.targets == 0) run.targets = run.bodies;
    return;
  }
  if (run.forces != Forces::symmetric) return;
  require(run.runtime == Runtime::mpi && (run.ranks() == 1 || run.variant == Variant::ring),
          "symmetric forces return their reactions round a ring; use runtime mpi and variant ring");
  require(run.cpu_share == 0, "cpu_share does not go with symmetric forces; use one_sided");
}

/// Task Bench prints a radix and a fraction for every pattern. Where they play no part they are
/// dropped, so that equal runs compare equal.
void complete_graph(Run& run) {
  const Run unset;
  const bool random = run.pattern == Pattern::random_nearest;
  const bool periodic = random || run.pattern == Pattern::spread;
  if (!periodic && run.pattern != Pattern::nearest) run.radix = unset.radix;
  if (!random) run.fraction = unset.fraction;
  if (!periodic || run.period == 0) run.period = periodic ? 3 : 0;
  require(run.kernel != Kernel::memory_bound || run.scratch_bytes > 0,
          "kernel memory_bound needs scratch_bytes; give the size of the memory that it copies");
}

}  // namespace

std::array<Variant, 2> variants_of(Runtime runtime, Workload workload) {
  using enum Variant;
  if (runtime == Runtime::starpu) return {implicit_insertion, explicit_insertion};
  if (runtime == Runtime::mpp) return {proxy, llvm};
  if (workload == Workload::nbody) return {allgather, ring};
  return {point_to_point, bulk_synchronous};
}

Run completed(Run run) {
  complete_variant(run);
  refuse_stray_columns(run);
  check_layout(run);
  if (run.steps == 0) run.steps = run.workload == Workload::taskgraph ? 4 : 1;
  if (run.workload == Workload::taskgraph) complete_graph(run);
  if (applies(run, "bodies")) complete_bodies(run);
  return run;
}

}  // namespace orrery::scenarios
