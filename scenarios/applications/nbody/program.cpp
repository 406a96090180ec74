#include "scenarios/applications/nbody/forms.hpp"

namespace orrery::scenarios {
namespace {

class BodyProgram final : public Program {
 public:
  explicit BodyProgram(const Instance& instance)
      : run_(instance.run),
        steps_(instance.steps),
        rounds_(instance.rounds.value_or(ring_rounds(run_))),
        nodes_on_cores_(instance.layout.nodes_on_cores),
        blocks_(instance.layout.partition(bodies_, run_.ranks())) {}

  Steps steps() const override {
    return {.count = steps_,
            .period = 1,
            .settled_after = settling_body_steps,
            .rounds = {gathers_ ? 0 : ring_rounds(run_), !gathers_},
            .like_owners = true};
  }

  long handles() const override { return 0; }
  long bytes(Handle /*handle*/) const override { return 0; }
  long owner(Handle /*handle*/) const override { return 0; }

  void operations(long /*step*/, long rank, const Sink& sink) const override {
    share_within_team(rank, sink);
    if (gathers_) {
      if (run_.ranks() > 1)
        sink(WorldCall{WorldCall::allgather, bytes_of(rank), bodies_ * body_bytes_});
      launch(rank, {.sources = bodies_, .last = true}, sink);
    } else {
      for (long round = 0; round <= rounds_; ++round) ring_round(rank, round, sink);
    }
    sink(Wait::devices);
  }

 private:
  struct Round {
    long number = 0;
    long sources = 0;
    /// Whether the integration follows this round.
    bool last = false;
    /// Half way round an even ring, two ranks hold each other's blocks and split the pairs.
    bool halved = false;
  };

  long neighbour(long rank, long distance) const {
    return (rank + distance + run_.ranks()) % run_.ranks();
  }
  long bodies_of(long rank) const { return blocks_.block(rank).size(); }
  long bytes_of(long rank) const { return bodies_of(rank) * body_bytes_; }

  /// Whether the rank computes on its CPU cores, which together count as one device.
  bool on_cores(long rank) const {
    return nodes_on_cores_.empty() ? !run_.on_gpu() : nodes_on_cores_[rank / run_.ranks_per_node];
  }
  long devices_of(long rank) const { return on_cores(rank) ? 1 : run_.workers_per_rank(); }
  bool has_helper(long rank) const { return run_.cpu_share > 0 && !on_cores(rank); }
  long helper_bodies(long rank) const {
    return has_helper(rank) ? cpu_targets(run_, bodies_of(rank)) : 0;
  }

  /// Each of a rank's devices needs the positions that its other devices updated.
  void share_within_team(long rank, const Sink& sink) const {
    const long helper_bytes = helper_bodies(rank) * body_bytes_;
    const long part_bytes = (bytes_of(rank) - helper_bytes) / devices_of(rank);
    for (long other = 1; other < devices_of(rank); ++other) sink(Copy{.bytes = part_bytes});
    if (!has_helper(rank)) return;
    sink(Copy{.direction = Direction::to_host, .bytes = part_bytes});
    sink(Copy{.direction = Direction::to_device, .bytes = helper_bytes});
  }

  void launch(long rank, const Round& round, const Sink& sink) const {
    const long devices = devices_of(rank);
    const long on_devices = bodies_of(rank) - helper_bodies(rank);
    for (long device = 0; device < devices; ++device) {
      launch_on({.worker = device}, block_of(device, devices, on_devices).size(), round, sink);
    }
    if (has_helper(rank)) launch_on({.on_helping_cpu = true}, helper_bodies(rank), round, sink);
  }

  void launch_on(Compute launch, long targets, const Round& round, const Sink& sink) const {
    const auto add_forces = [&](long sources, float share) {
      Work work = force_work(targets, sources, symmetric_);
      work.share = share;
      call_.add(work);
    };
    call_.work_count = 0;
    if (symmetric_ && round.number == 0) {
      call_.add(force_work(targets, targets));
      // Pairs between two devices of a rank are computed by both, from one side.
      add_forces(round.sources - targets, 0.75);
    } else {
      add_forces(round.sources, round.halved ? 0.5 : 1);
    }
    if (round.last) call_.add(integration_work(targets, true));
    launch.call = &call_;
    launch.awaited = round.last || run_.mode == Mode::blocking || (symmetric_ && round.number > 0);
    launch.bytes_in = round.sources * body_bytes_;
    launch.bytes_out = round.last ? targets * body_bytes_ : 0;
    sink(launch);
  }

  /// Computes on the current block while forwarding it to the next rank, except in the last round.
  void ring_round(long rank, long number, const Sink& sink) const {
    const bool last = number == rounds_;
    const Round round{number, bodies_of(neighbour(rank, -number)), last,
                      symmetric_ && last && run_.ranks() % 2 == 0};
    launch(rank, round, sink);
    if (run_.mode == Mode::blocking) sink(Wait::devices);
    if (!last) {
      const Residence own_block = symmetric_ ? Residence::same_devices : Residence::split;
      sink(Send{.peer = neighbour(rank, 1),
                .bytes = round.sources * body_bytes_,
                .residence = number == 0 ? own_block : Residence::host});
      sink(Receive{neighbour(rank, -1), bytes_of(neighbour(rank, -number - 1))});
    }
    sink(Wait::messages);
    if (symmetric_ && number > 0) return_reactions(rank, round, sink);
    sink(EndOfRound{});
  }

  /// Reactions travel further with each round, so the simulated rounds sample distances evenly.
  void return_reactions(long rank, const Round& round, const Sink& sink) const {
    const long all = ring_rounds(run_);
    const long distance = round.last ? all : sampled_distance(round.number - 1, rounds_, all);
    const auto bytes_from = [&](long sender) {
      const long holder = neighbour(sender, -distance);
      return (round.halved && sender < holder ? bodies_of(holder) / 2 : bodies_of(holder)) *
             body_bytes_;
    };
    const long sender = neighbour(rank, distance);
    sink(Wait::devices);
    for (long device = 0; device < devices_of(rank); ++device)
      sink(Send{neighbour(rank, -distance), bytes_from(rank)});
    for (long device = 0; device < devices_of(sender); ++device)
      sink(Receive{sender, bytes_from(sender)});
    sink(Wait::messages);
  }

  const Run& run_;
  long bodies_ = run_[arguments::bodies];
  long body_bytes_ = body_bytes(run_);
  bool symmetric_ = is_symmetric(run_);
  bool gathers_ = run_.variant == Variant::allgather && !symmetric_;
  long steps_;
  long rounds_;
  std::vector<bool> nodes_on_cores_;
  Partition blocks_;
  mutable Call call_;
};

}  // namespace

std::unique_ptr<Program> body_program(const Instance& instance) {
  return std::make_unique<BodyProgram>(instance);
}

}  // namespace orrery::scenarios
