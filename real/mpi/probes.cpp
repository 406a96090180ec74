#include <algorithm>

#include <fmt/format.h>

#include "real/mpi/exchange.hpp"
#include "real/mpi/runtime.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/probes.hpp"

namespace orrery::real::mpi {
namespace {

using scenarios::Direction;
using scenarios::Run;

/// Times `count` operations, after a tenth as many, or `least_warm_up`, that are not timed.
template <class Operation>
void repeat(long count, Timing& timing, Operation&& operation, long least_warm_up = 1) {
  timing.end_setup();
  for (long done = 0; done < std::max(count / 10, least_warm_up); ++done) operation();
  timing.time([&] {
    for (long done = 0; done < count; ++done) operation();
  });
}

void complete(Exchange& exchange) {
  exchange.start();
  exchange.finish();
}

void pingpong(const Run& run, Device& device, Timing& timing) {
  const int rank = rank_in(MPI_COMM_WORLD);
  const Mailbox out(run, device, run[scenarios::arguments::bytes]);
  const Mailbox in(run, device, run[scenarios::arguments::bytes]);
  Exchange send(run, {out.to(1 - rank, run[scenarios::arguments::bytes])}, {});
  Exchange receive(run, {}, {in.from(1 - rank, run[scenarios::arguments::bytes])});
  repeat(
      run.steps, timing,
      [&] {
        complete(rank == 0 ? send : receive);
        complete(rank == 0 ? receive : send);
        if (rank == 0) send.count(timing.result.counts);
      },
      least_warm_up_exchanges(run, run[scenarios::arguments::bytes]));
  timing.result.seconds /= 2;
}

void stream(const Run& run, Device& device, Timing& timing) {
  const int rank = rank_in(MPI_COMM_WORLD);
  const long window = std::min(run.steps, scenarios::stream_window);
  const long windows = (run.steps + window - 1) / window;
  // As in osu_bw, the messages of a window share one buffer, and an empty reply ends it.
  const Mailbox box(run, device, run[scenarios::arguments::bytes]);
  const std::vector<Parcel> reply{{.peers = {1 - rank}}};
  Exchange messages =
      rank == 0
          ? Exchange(run, std::vector(window, box.to(1, run[scenarios::arguments::bytes])), {})
          : Exchange(run, {}, std::vector(window, box.from(0, run[scenarios::arguments::bytes])));
  Exchange acknowledgement = rank == 0 ? Exchange(run, {}, reply) : Exchange(run, reply, {});
  repeat(windows, timing, [&] {
    complete(messages);
    complete(acknowledgement);
    messages.count(timing.result.counts);
  });
  timing.result.seconds *= static_cast<double>(run.steps) / static_cast<double>(windows * window);
}

void flows(const Run& run, Device& device, Timing& timing) {
  const int ranks = size_of(MPI_COMM_WORLD);
  const int peer = (rank_in(MPI_COMM_WORLD) + ranks / 2) % ranks;
  const Mailbox out(run, device, run[scenarios::arguments::bytes]);
  const Mailbox in(run, device, run[scenarios::arguments::bytes]);
  Exchange exchange(run, {out.to(peer, run[scenarios::arguments::bytes])},
                    {in.from(peer, run[scenarios::arguments::bytes])});
  repeat(
      run.steps, timing,
      [&] {
        complete(exchange);
        exchange.count(timing.result.counts);
      },
      least_warm_up_exchanges(run, run[scenarios::arguments::bytes]));
}

void force_kernel(const Run& run, Device& device, Timing& timing) {
  const long size = scenarios::body_bytes(run);
  const bool two_blocks = run[scenarios::arguments::forces] == scenarios::Forces::symmetric &&
                          run[scenarios::arguments::targets] != run[scenarios::arguments::bodies];
  const long first_target = two_blocks ? run[scenarios::arguments::bodies] : 0;
  Run problem = run;
  problem.set(scenarios::arguments::bodies,
              std::max(run[scenarios::arguments::bodies],
                       first_target + run[scenarios::arguments::targets]));
  const Buffer positions(device, Memory::device, problem[scenarios::arguments::bodies] * size);
  const Buffer accelerations(device, Memory::device, run[scenarios::arguments::targets] * size);
  const Buffer reactions(device, Memory::device,
                         two_blocks ? run[scenarios::arguments::bodies] * size : 0);
  load_bodies(device, problem, {0, problem[scenarios::arguments::bodies]}, positions.data(),
              nullptr);
  const ForceLaunch forces{.precision = run[scenarios::arguments::precision],
                           .targets = positions.at(first_target * size),
                           .target_count = run[scenarios::arguments::targets],
                           .sources = positions.data(),
                           .source_count = run[scenarios::arguments::bodies],
                           .accelerations = accelerations.data(),
                           .forces = run[scenarios::arguments::forces],
                           .reactions = reactions.data()};
  repeat(run.steps, timing, [&] {
    device.launch(forces);
    device.synchronize(Queue::compute);
    ++timing.result.counts.tasks;
  });
  try {
    check_forces(device, forces);
  } catch (const WrongAnswer& wrong) {
    if (!run.on_gpu()) throw;
    const long rank = rank_in(MPI_COMM_WORLD);
    throw WrongAnswer(fmt::format("GPU {} of node {}: {}",
                                  first_gpu(run, rank % run.ranks_per_node),
                                  rank / run.ranks_per_node, wrong.what()));
  }
}

void copy(const Run& run, const Devices& devices, Timing& timing) {
  Device& device = *devices.front();
  const bool between = run[scenarios::arguments::direction] == Direction::between_devices;
  const Buffer near(device, Memory::device, run[scenarios::arguments::bytes]);
  const Buffer far(between ? *devices.back() : device, between ? Memory::device : Memory::host,
                   run[scenarios::arguments::bytes]);
  const bool outward = run[scenarios::arguments::direction] != Direction::to_device;
  repeat(run.steps, timing, [&] {
    device.copy((outward ? far : near).data(), (outward ? near : far).data(),
                run[scenarios::arguments::bytes], run[scenarios::arguments::direction],
                Queue::transfer);
    device.synchronize(Queue::transfer);
  });
}

void launch(const Run& run, Device& device, Timing& timing) {
  repeat(run.steps, timing, [&] {
    device.launch_empty();
    device.synchronize(Queue::compute);
  });
}

}  // namespace

void measure_probe(const Request& request, const Devices& devices, Timing& timing) {
  const Run& run = request.run;
  Device& device = *devices.front();
  if (run.workload == scenarios::applications::pingpong()) pingpong(run, device, timing);
  if (run.workload == scenarios::applications::stream()) stream(run, device, timing);
  if (run.workload == scenarios::applications::flows()) flows(run, device, timing);
  if (run.workload == scenarios::applications::force_kernel()) force_kernel(run, device, timing);
  if (run.workload == scenarios::applications::copy()) copy(run, devices, timing);
  if (run.workload == scenarios::applications::launch()) launch(run, device, timing);
}

}  // namespace orrery::real::mpi
