#include "scenarios/applications/nbody/nbody.hpp"
#include "model/mpp/head.hpp"
#include "model/simulation/runtimes.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::model::mpp {

void schedule_nbody(Job& job, long rounds) {
  const scenarios::Run& run = job.run;
  const long devices = job.workers();
  const Partition owners = job.partition(run[scenarios::arguments::bodies], devices);
  const auto weight =
      static_cast<double>(all_rounds(run)) / static_cast<double>(std::max(rounds, 1L));
  Head head(job);
  std::vector<Op> moved(devices, no_op);
  for (long step = 0; step < run.steps; ++step) {
    std::vector<std::vector<Op>> inputs(devices);
    for (long round = 0; round < rounds; ++round) {
      for (Worker from = 0; from < devices; ++from) {
        const Worker to = sampled_partner(from, round, rounds, devices);
        const long bytes = owners.block(from).size() * scenarios::body_bytes(run);
        inputs[to].push_back(head.copy(from, to, bytes, {moved[from]}, weight));
      }
    }
    for (Worker device = 0; device < devices; ++device) {
      const Processor& processor = job.processor(job.node_of_worker(device));
      const KernelCosts& kernels = job.kernels(processor);
      const long targets = owners.block(device).size();
      inputs[device].push_back(moved[device]);
      moved[device] =
          head.launch(device,
                      kernels.forces(processor, targets, run[scenarios::arguments::bodies]) +
                          kernels.integration(processor, targets),
                      inputs[device]);
    }
    if (run.variant == scenarios::Variant::llvm) moved.assign(devices, head.wait_for_step(moved));
    job.end_step();
  }
}

}  // namespace orrery::model::mpp
