#include <algorithm>
#include <array>

#include "real/starpu/workloads.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/exchange.hpp"
#include "scenarios/footprint.hpp"

namespace orrery::real::starpu {
namespace {

using scenarios::Range;
using scenarios::Run;

long block_count(const Run& run) { return run.ranks() * run.workers_per_rank(); }
Range block_at(const Run& run, long block) {
  return scenarios::block_of(block, block_count(run), run[scenarios::arguments::bodies]);
}

/// The task's buffers are these, and then every block's positions.
enum Role : std::uint8_t { moved, velocities, accelerations, gathered, first_positions };

struct Arguments {
  Session* session = nullptr;
  long block = 0;
};

Arguments unpacked(void* packed) {
  Arguments arguments;
  starpu_codelet_unpack_args(packed, &arguments);
  return arguments;
}

void step_block(void** buffers, void* packed) {
  const Arguments arguments = unpacked(packed);
  const Run& run = arguments.session->request().run;
  arguments.session->on_worker([&](Device& device) {
    const long body_bytes = scenarios::body_bytes(run);
    const std::byte* targets = address_of(buffers[first_positions + arguments.block]);
    const long count = block_at(run, arguments.block).size();
    // One launch on all sources fills a GPU where one a block would not.
    std::byte* all = address_of(buffers[gathered]);
    const bool whole = block_count(run) == 1;
    for (long block = 0; !whole && block < block_count(run); ++block) {
      const Range bodies = block_at(run, block);
      device.copy(all + bodies.first * body_bytes, address_of(buffers[first_positions + block]),
                  bodies.size() * body_bytes, scenarios::Direction::between_devices,
                  Queue::compute);
    }
    device.launch(ForceLaunch{.precision = run[scenarios::arguments::precision],
                              .targets = targets,
                              .target_count = count,
                              .sources = whole ? targets : all,
                              .source_count = run[scenarios::arguments::bodies],
                              .accelerations = address_of(buffers[accelerations])});
    device.launch(IntegrateLaunch{.precision = run[scenarios::arguments::precision],
                                  .positions = targets,
                                  .moved = address_of(buffers[moved]),
                                  .velocities = address_of(buffers[velocities]),
                                  .accelerations = address_of(buffers[accelerations]),
                                  .count = count});
  });
}

std::uint32_t footprint(starpu_task* task) {
  const Arguments arguments = unpacked(task->cl_arg);
  const Run& run = arguments.session->request().run;
  return scenarios::body_step_footprint(block_at(run, arguments.block).size());
}

/// Calls `use` with the data's address in ordinary memory, unless that is only simulated.
template <class Use>
void on_host(const Data& data, starpu_data_access_mode mode, Use&& use) {
  check(starpu_data_acquire(data.handle(), mode), "starpu_data_acquire");
  if (!this_machine().simulated()) {
    use(static_cast<std::byte*>(starpu_data_handle_to_pointer(data.handle(), STARPU_MAIN_RAM)));
  }
  starpu_data_release(data.handle());
}

class BodyInserter {
 public:
  explicit BodyInserter(Session& session)
      : session_(session),
        run_(session.request().run),
        codelet_(session.codelet(step_block, scenarios::body_step_model, footprint)),
        own_(scenarios::block_of(session.rank(), run_.ranks(), block_count(run_))),
        gathered_(run_[scenarios::arguments::bodies] * scenarios::body_bytes(run_)) {
    starpu_mpi_tag_t tag = 0;
    for (long block = 0; block < block_count(run_); ++block) {
      const auto data = [&] { return Data(bytes_of(block), owner(block), tag++); };
      blocks_.push_back({{data(), data()}, data(), data()});
    }
  }

  /// Leaves each block on the worker that is to have it, as the other runtimes do.
  void load() {
    for (long block = own_.first; block < own_.end; ++block) {
      const HostBodies bodies =
          this_machine().simulated() ? HostBodies{} : initial_bodies(run_, block_at(run_, block));
      const auto place = [&](const Data& data, const std::vector<std::byte>& content) {
        on_host(data, STARPU_W, [&](std::byte* to) { std::ranges::copy(content, to); });
        const unsigned memory = starpu_worker_get_memory_node(block - own_.first);
        check(starpu_data_fetch_on_node(data.handle(), memory, 0), "starpu_data_fetch_on_node");
      };
      place(blocks_[block].positions[0], bodies.positions);
      place(blocks_[block].velocities, bodies.velocities);
    }
  }

  void insert_step(long step) {
    if (!session_.inserts_everything()) exchange(step);
    const Range walked = session_.inserts_everything() ? Range{0, block_count(run_)} : own_;
    std::vector<starpu_data_descr> buffers(first_positions);
    buffers[gathered] = {gathered_.handle(), STARPU_SCRATCH};
    for (const Block& block : blocks_) {
      buffers.push_back({block.positions[step % 2].handle(), STARPU_R});
    }
    for (long block = walked.first; block < walked.end; ++block) {
      buffers[moved] = {blocks_[block].positions[(step + 1) % 2].handle(), STARPU_W};
      buffers[velocities] = {blocks_[block].velocities.handle(), STARPU_RW};
      buffers[accelerations] = {blocks_[block].accelerations.handle(), STARPU_W};
      Arguments arguments{&session_, block};
      session_.insert(codelet_, owner(block), buffers, arguments);
    }
  }

  HostBodies fetch() {
    HostBodies bodies;
    for (long block = own_.first; block < own_.end; ++block) {
      const auto append = [&](std::vector<std::byte>& array, const Data& data) {
        on_host(data, STARPU_R, [&](const std::byte* from) {
          array.insert(array.end(), from, from + bytes_of(block));
        });
      };
      append(bodies.positions, blocks_[block].positions[run_.steps % 2]);
      append(bodies.velocities, blocks_[block].velocities);
      append(bodies.accelerations, blocks_[block].accelerations);
    }
    return bodies;
  }

 private:
  struct Block {
    std::array<Data, 2> positions;
    Data velocities;
    Data accelerations;
  };

  int owner(long block) const { return static_cast<int>(block / run_.workers_per_rank()); }
  long bytes_of(long block) const {
    return block_at(run_, block).size() * scenarios::body_bytes(run_);
  }

  /// Each rank starts with its neighbour, so that no rank is sent to by all at once.
  void exchange(long step) {
    for (long distance = 1; distance < run_.ranks(); ++distance) {
      const auto to = static_cast<int>((session_.rank() + distance) % run_.ranks());
      for (long block = own_.first; block < own_.end; ++block) {
        session_.send(blocks_[block].positions[step % 2], to);
      }
    }
    for (long block = 0; block < block_count(run_); ++block) {
      if (!own_.contains(block)) session_.receive(blocks_[block].positions[step % 2]);
    }
  }

  Session& session_;
  const Run& run_;
  starpu_codelet& codelet_;
  Range own_;
  Data gathered_;
  std::vector<Block> blocks_;
};

}  // namespace

HostBodies run_nbody(Session& session) {
  BodyInserter bodies(session);
  bodies.load();
  // Both copies of the positions must have been allocated, and the model needs a second sample.
  for (const long step : {0, 1}) bodies.insert_step(step);
  Session::wait();
  // What the warm-up received must travel again.
  starpu_mpi_cache_flush_all_data(MPI_COMM_WORLD);
  bodies.load();
  session.time([&] {
    for (long step = 0; step < session.request().run.steps; ++step) bodies.insert_step(step);
  });
  return bodies.fetch();
}

}  // namespace orrery::real::starpu
