#include "scenarios/applications/probes.hpp"
#include "model/mpi/exchange.hpp"
#include "model/simulation/runtimes.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::model::mpi {
namespace {

using namespace scenarios;

Cost local_probe(const Job& job) {
  const Run& run = job.run;
  if (run.workload == applications::copy()) {
    return run.on_gpu() ? job.transfers.copy(job.hardware(0), run[arguments::direction],
                                             run[arguments::bytes])
                        : job.transfers.through_memory(job.hardware(0), run[arguments::bytes]);
  }
  Processor processor = job.processor(0);
  if (!run.on_gpu()) processor.threads = run.workers_per_rank();
  const KernelCosts& kernels = job.kernels(processor);
  if (run.workload == applications::launch()) return kernels.launch(processor);
  return kernels.launch(processor) +
         kernels.forces(processor, run[arguments::targets], run[arguments::bodies],
                        run[arguments::targets] != run[arguments::bodies]);
}

std::vector<Message> messages_of(const Run& run, long step) {
  if (run.workload == applications::pingpong())
    return {{step % 2, 1 - step % 2, run[arguments::bytes]}};
  if (run.workload == applications::stream())
    return std::vector<Message>(stream_window, {0, 1, run[arguments::bytes]});
  std::vector<Message> messages;
  for (long rank = 0; rank < run.ranks(); ++rank) {
    messages.push_back({rank, (rank + run.ranks() / 2) % run.ranks(), run[arguments::bytes]});
  }
  return messages;
}

}  // namespace

/// A step of the stream probe is a whole window here; simulate() scales it to one message.
void schedule_probe(Job& job) {
  const Run& run = job.run;
  const bool sends = run.workload == applications::pingpong() ||
                     run.workload == applications::stream() ||
                     run.workload == applications::flows();
  PerRank ready(run.ranks(), no_op);
  for (long step = 0; step < run.steps; ++step) {
    if (sends) ready = exchange(job, messages_of(run, step), ready);
    if (run.workload == applications::stream())
      ready[0] = job.schedule.add(job.signal(job.node_of_rank(1), 0), {ready[1]});
    for (long rank = 0; !sends && rank < run.ranks(); ++rank) {
      ready[rank] = job.compute(rank * run.workers_per_rank(), local_probe(job), {ready[rank]});
      job.schedule.amounts.tasks += run.workload == applications::force_kernel() ? 1 : 0;
    }
    job.end_step();
  }
}

}  // namespace orrery::model::mpi
