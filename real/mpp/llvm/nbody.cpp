#include <array>

#include "real/mpp/llvm/offload.hpp"
#include "real/workloads/bodies.hpp"
#include "scenarios/applications/nbody/nbody.hpp"

namespace orrery::real::mpp {
namespace {

/// A device holds all positions twice, for the even and the odd steps, and the rest of its block.
struct DeviceBodies {
  DeviceBodies(Device& device, const scenarios::Run& run, scenarios::Range own)
      : block(own),
        body_bytes(scenarios::body_bytes(run)),
        all_positions{
            Buffer(device, Memory::device, run[scenarios::arguments::bodies] * body_bytes),
            Buffer(device, Memory::device, run[scenarios::arguments::bodies] * body_bytes)},
        velocities(device, Memory::device, own.size() * body_bytes),
        accelerations(device, Memory::device, own.size() * body_bytes) {}

  std::byte* positions(long step, long body) const {
    return all_positions[step % 2].at(body * body_bytes);
  }

  scenarios::Range block;
  long body_bytes;
  std::array<Buffer, 2> all_positions;
  Buffer velocities;
  Buffer accelerations;
};

void step_block(Offload& offload, const scenarios::Run& run,
                const std::vector<DeviceBodies>& memory, long step, long device) {
  const DeviceBodies& own = memory[device];
  for (long distance = 1; distance < offload.count(); ++distance) {
    const long source = (device + distance) % offload.count();
    const scenarios::Range block = memory[source].block;
    offload.copy(device, own.positions(step, block.first), source,
                 memory[source].positions(step, block.first), block.size() * own.body_bytes);
  }
  offload.run_task(device, [&] {
    offload[device].launch(ForceLaunch{.precision = run[scenarios::arguments::precision],
                                       .targets = own.positions(step, own.block.first),
                                       .target_count = own.block.size(),
                                       .sources = own.positions(step, 0),
                                       .source_count = run[scenarios::arguments::bodies],
                                       .accelerations = own.accelerations.data()});
    offload[device].launch(IntegrateLaunch{.precision = run[scenarios::arguments::precision],
                                           .positions = own.positions(step, own.block.first),
                                           .moved = own.positions(step + 1, own.block.first),
                                           .velocities = own.velocities.data(),
                                           .accelerations = own.accelerations.data(),
                                           .count = own.block.size()});
  });
}

}  // namespace

scenarios::Result offload_nbody(const scenarios::Request& request) {
  const scenarios::Run& run = request.run;
  Offload offload(request);
  std::vector<DeviceBodies> memory;
  for (long device = 0; device < offload.count(); ++device) {
    memory.emplace_back(
        offload[device], run,
        scenarios::block_of(device, offload.count(), run[scenarios::arguments::bodies]));
  }
  const auto load = [&] {
    for (long device = 0; const DeviceBodies& own : memory) {
      load_bodies(offload[device++], run, own.block, own.positions(0, own.block.first),
                  own.velocities.data());
    }
  };
  const auto step = [&](long index, long device) {
    step_block(offload, run, memory, index, device);
  };
  load();
  offload.run_steps(1, true, step);
  load();
  scenarios::Result result = offload.time_steps(run.steps, true, step);

  HostBodies bodies;
  for (long device = 0; const DeviceBodies& own : memory) {
    fetch_bodies(offload[device++], run, own.block.size(),
                 own.positions(run.steps, own.block.first), own.velocities.data(),
                 own.accelerations.data(), bodies);
  }
  result.answer = check_bodies(run, bodies);
  return result;
}

}  // namespace orrery::real::mpp
