#include "scenarios/applications/nbody/nbody.hpp"
#include "model/simulation/runtimes.hpp"
#include "model/starpu/ranks.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::model::starpu {
namespace {

using scenarios::Direction;

/// A task reads every block, gathers them on its device, computes its forces and integrates.
Cost task_cost(const Job& job, long node, long targets) {
  const scenarios::Run& run = job.run;
  const Processor& processor = job.processor(node);
  const KernelCosts& kernels = job.kernels(processor);
  const long blocks = job.workers();
  const long block_bytes = run[scenarios::arguments::bodies] * scenarios::body_bytes(run) / blocks;
  Cost cost = kernels.forces(processor, targets, run[scenarios::arguments::bodies]) +
              kernels.integration(processor, targets);
  if (!job.has_own_gpu(node)) return cost;
  const platforms::Node& hardware = job.hardware(node);
  const auto local = static_cast<double>(run.workers_per_rank());
  cost.add(kernels.enqueue(), static_cast<double>(blocks));
  cost.add(job.transfers.copy(hardware, Direction::between_devices, block_bytes), local - 1);
  cost.add(job.transfers.copy(hardware, Direction::to_device, block_bytes),
           static_cast<double>(blocks) - local);
  if (run.ranks() > 1) cost.add(job.transfers.copy(hardware, Direction::to_host, block_bytes));
  return cost;
}

}  // namespace

void schedule_nbody(Job& job, long rounds) {
  const scenarios::Run& run = job.run;
  const long team = run.workers_per_rank();
  const long blocks = job.workers();
  const Partition owners = job.partition(run[scenarios::arguments::bodies], blocks);
  const auto weight =
      static_cast<double>(all_rounds(run)) / static_cast<double>(std::max(rounds, 1L));
  Ranks ranks(job);
  std::vector<Op> written(blocks, no_op);
  std::vector<Op> inserted(blocks);
  for (long step = 0; step < run.steps; ++step) {
    for (Worker block = 0; block < blocks; ++block) {
      const long rank = block / team;
      const bool first = block % team == 0;
      if (first) ranks.begin_step(rank);
      if (first) ranks.skip(rank, static_cast<double>(blocks - team), static_cast<double>(blocks));
      inserted[block] = ranks.insert(rank, blocks, first ? static_cast<double>(blocks - team) : 0);
    }
    std::vector<std::vector<Op>> inputs(run.ranks());
    for (Worker block = 0; block < blocks; ++block) inputs[block / team].push_back(written[block]);
    for (long round = 0; round < rounds; ++round) {
      for (Worker block = 0; block < blocks; ++block) {
        const long from = block / team;
        const long to = sampled_partner(from, round, rounds, run.ranks());
        const long bytes = owners.block(block).size() * scenarios::body_bytes(run);
        inputs[to].push_back(
            ranks.send(from, to, bytes, written[block], inserted[from * team], weight));
      }
    }
    for (long rank = 0; rank < run.ranks(); ++rank) {
      const Op gathered = job.schedule.join(inputs[rank]);
      for (Worker block = rank * team; block < (rank + 1) * team; ++block) {
        const Cost cost = task_cost(job, job.node_of_rank(rank), owners.block(block).size());
        written[block] = ranks.run(rank, block % team, cost, blocks, {gathered, inserted[block]});
      }
    }
    job.schedule.amounts.tasks += static_cast<double>(blocks);
    job.end_step();
  }
}

}  // namespace orrery::model::starpu
