#include <array>

#include "real/machine.hpp"
#include "real/mpp/proxy/dataflow.hpp"
#include "real/mpp/proxy/workloads.hpp"
#include "real/workloads/bodies.hpp"
#include "scenarios/applications/nbody/nbody.hpp"

namespace orrery::real::mpp {
namespace {

/// A device holds all positions twice, for the even and the odd steps, and the rest of its block.
struct DeviceBodies {
  scenarios::Range block{};
  std::array<std::byte*, 2> positions{};
  std::byte* velocities = nullptr;
  std::byte* accelerations = nullptr;
  /// For each block of each copy of the positions.
  std::array<std::vector<Dataflow::Datum>, 2> data{};
};

class BodyDriver {
 public:
  BodyDriver(Head& head, const scenarios::Run& run)
      : head_(head),
        run_(run),
        count_(head.device_count()),
        devices_(count_),
        flow_(head.executor(), Head::most_events) {}

  Event drive(bool trace) {
    const bool computes = !this_machine().simulated();
    co_await allocate();
    if (computes) co_await load();
    co_await run_steps(1);
    if (computes) co_await load();
    head_.start_timing(trace);
    co_await run_steps(run_.steps);
    head_.stop_timing();
    if (computes) co_await check();
    for (long device = 0; device < count_; ++device) {
      const Remote memory{device, devices_[device].positions[0]};
      co_await head_.release(memory);
    }
  }

 private:
  long bytes(long bodies) const { return bodies * scenarios::body_bytes(run_); }

  Remote positions(long device, long step, long block) const {
    return {device, devices_[device].positions[step % 2] + bytes(devices_[block].block.first)};
  }

  Event allocate() {
    for (long index = 0; index < count_; ++index) {
      DeviceBodies& device = devices_[index];
      device.block = scenarios::block_of(index, count_, run_[scenarios::arguments::bodies]);
      co_await head_.allocate(index,
                              2 * bytes(run_[scenarios::arguments::bodies] + device.block.size()),
                              device.positions[0]);
      device.positions[1] = device.positions[0] + bytes(run_[scenarios::arguments::bodies]);
      device.velocities = device.positions[1] + bytes(run_[scenarios::arguments::bodies]);
      device.accelerations = device.velocities + bytes(device.block.size());
      for (auto& data : device.data) data.resize(count_);
    }
  }

  Event load() {
    for (long device = 0; device < count_; ++device) {
      const HostBodies bodies = initial_bodies(run_, devices_[device].block);
      const Remote velocities{device, devices_[device].velocities};
      co_await head_.copy_to_device(positions(device, 0, device), bodies.positions);
      co_await head_.copy_to_device(velocities, bodies.velocities);
    }
  }

  Event run_steps(long steps) {
    for (long step = 0; step < steps; ++step) {
      // In each round every device sends once and receives once.
      for (long distance = 1; distance < count_; ++distance) {
        for (long to = 0; to < count_; ++to) {
          co_await submit_copy(step, (to + distance) % count_, to);
        }
      }
      for (long device = 0; device < count_; ++device) co_await submit_launch(step, device);
    }
    co_await flow_.finish();
  }

  Event submit_copy(long step, long from, long to) {
    const std::array reads{&devices_[from].data[step % 2][from]};
    Event copy = head_.copy(positions(to, step, from), positions(from, step, from),
                            bytes(devices_[from].block.size()));
    co_await flow_.submit(reads, devices_[to].data[step % 2][from], std::move(copy));
  }

  Event submit_launch(long step, long index) {
    DeviceBodies& device = devices_[index];
    std::vector<Dataflow::Datum*> reads;
    for (Dataflow::Datum& block : device.data[step % 2]) reads.push_back(&block);
    BodyStep work;
    work.forces = {
        .precision = run_[scenarios::arguments::precision],
        .targets = positions(index, step, index).address,
        .target_count = device.block.size(),
        .sources = device.positions[step % 2],
        .source_count = run_[scenarios::arguments::bodies],
        .accelerations = device.accelerations,
        .forces = count_ == 1 ? run_[scenarios::arguments::forces] : scenarios::Forces::one_sided};
    work.integration = {.precision = run_[scenarios::arguments::precision],
                        .positions = work.forces.targets,
                        .moved = positions(index, step + 1, index).address,
                        .velocities = device.velocities,
                        .accelerations = device.accelerations,
                        .count = device.block.size()};
    Event launch = head_.launch(index, work);
    co_await flow_.submit(reads, device.data[(step + 1) % 2][index], std::move(launch));
  }

  Event check() {
    HostBodies bodies;
    for (long index = 0; index < count_; ++index) {
      const DeviceBodies& device = devices_[index];
      co_await append(bodies.positions, index, positions(index, run_.steps, index).address);
      co_await append(bodies.velocities, index, device.velocities);
      co_await append(bodies.accelerations, index, device.accelerations);
    }
    head_.result().answer = check_bodies(run_, bodies);
  }

  Event append(std::vector<std::byte>& array, long device, std::byte* address) {
    const long block_bytes = bytes(devices_[device].block.size());
    array.resize(array.size() + block_bytes);
    return head_.copy_from_device(std::span(array).last(block_bytes), {device, address});
  }

  Head& head_;
  const scenarios::Run& run_;
  long count_;
  std::vector<DeviceBodies> devices_;
  Dataflow flow_;
};

}  // namespace

Event drive_nbody(Head& head, const scenarios::Request& request) {
  BodyDriver driver(head, request.run);
  co_await driver.drive(request.trace);
}

}  // namespace orrery::real::mpp
