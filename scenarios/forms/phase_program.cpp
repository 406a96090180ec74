#include "scenarios/forms/phase_program.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "scenarios/applications/application.hpp"
#include "scenarios/applications/collectives.hpp"
#include "support/require.hpp"

namespace orrery::scenarios {
namespace {

/// MPI makes progress only inside MPI calls, so computing on a CPU is cut into this many slices in
/// a step that has background communication.
constexpr long overlapped_slices = 16;

/// The synthetic kernel's working set if the file gives no `memory`. It exceeds a core's cache.
constexpr double assumed_working_set_bytes = 64 << 20;

/// A handle encodes its buffer's size and one of these slots, so phases that need the same size and
/// slot share a buffer.
struct Slots {
  static constexpr long working_set = 0;
  static constexpr long input = 1;
  static constexpr long result = 2;
  /// A send buffer and a receive buffer for each neighbour start here.
  static constexpr long first_message = 3;
  /// Background communication has a second set of slots, at this offset.
  static constexpr long background = 2048;
  static constexpr long all = 2 * background;
};

class PhaseProgram final : public Program {
 public:
  PhaseProgram(std::unique_ptr<Phases> phases, const Instance& instance)
      : phases_(std::move(phases)), run_(instance.run), count_(instance.steps) {}

  Steps steps() const override {
    return {.count = count_, .period = period_, .warm_up = std::clamp(count_ / 10, 1L, 100L)};
  }

  // Each rank has its own buffer for a handle, and none is loaded or checked.
  long handles() const override { return 0; }
  long bytes(Handle handle) const override { return handle / Slots::all; }
  long owner(Handle /*handle*/) const override { return 0; }
  std::vector<long> signature(long step) const override { return phases_->signature(step); }

  void operations(long step, long rank, const Sink& sink) const override {
    if (step != held_step_) step_ = phases_->step(held_step_ = step);
    // Blocking calls cannot overlap with the rank's other work.
    const bool may_overlap = run_.mode != Mode::blocking;
    const bool has_background =
        may_overlap && std::ranges::any_of(step_.activities, &Activity::overlaps);
    for (const auto& [index, awaited_phase] : step_.turns) {
      const Activity& activity = step_.activities[index];
      const Visit visit{rank, sink, may_overlap && activity.overlaps, has_background};
      sink(BeginPhase{activity.phase});
      if (visit.in_background) sink(Background::begin);
      std::visit([&](const auto& what) { add(what, visit); }, activity.what);
      if (visit.in_background) sink(Background::end);
      if (!may_overlap || !awaited_phase) continue;
      sink(BeginPhase{*awaited_phase});
      sink(Background::wait);
    }
  }

 private:
  struct Visit {
    long rank;
    const Sink& sink;
    bool in_background;
    bool step_has_background;
  };

  /// Sizes that change from step to step are rounded up, so that they share a few buffers.
  Place buffer(long slot, long bytes, const Visit& visit) const {
    if (period_ == 0 && count_ > 1 && slot != Slots::working_set)
      bytes = static_cast<long>(std::bit_ceil<unsigned long>(bytes));
    return {bytes * Slots::all + slot + (visit.in_background ? Slots::background : 0)};
  }

  /// The rank's largest working set in the run, per device, so that one buffer serves every step.
  long working_set_bytes(long rank, long devices) const {
    if (working_set_rank_ != rank) {
      working_set_rank_ = rank;
      working_set_bytes_ = 0;
      for (const StepClass& each : phases_->step_classes())
        working_set_bytes_ =
            std::max(working_set_bytes_, phases_->step(each.step).memory_bytes[rank]);
    }
    return std::lround(working_set_bytes_ > 0 ? working_set_bytes_ / static_cast<double>(devices)
                                              : assumed_working_set_bytes);
  }

  void add(const Computing& computing, const Visit& visit) const {
    const long devices = devices_of_a_rank(run_);
    Work work = step_.work_of(computing, visit.rank, devices);
    if (work.units == 0 || work.items == 0) return;
    const long slices = visit.step_has_background && !run_.on_gpu() ? overlapped_slices : 1;
    work.units /= static_cast<double>(slices);
    work.items = (work.items + slices - 1) / slices;
    const Kernel& kernel = kernels_[computing.kernel];
    Call call;
    call.add(work);
    call.pack(StandInCall{work.units * kernel.flops_a_unit.on(run_.device),
                          work.units * kernel.bytes_a_unit, work.items});
    const long bytes = kernel.bytes_a_unit > 0 ? working_set_bytes(visit.rank, devices) : 0;
    const Access operand{buffer(Slots::working_set, bytes, visit).handle, Access::write};
    for (long slice = 0; slice < slices; ++slice) {
      for (long device = 0; device < devices; ++device)
        visit.sink(Compute{.worker = device, .call = &call, .operands = {&operand, 1}});
      visit.sink(Wait::devices);
    }
  }

  void add(const Exchanging& exchanging, const Visit& visit) const {
    for (long round = 0; round < exchanging.rounds; ++round) add_round(exchanging, visit);
  }

  void add_round(const Exchanging& exchanging, const Visit& visit) const {
    const long rank = visit.rank;
    const Triple place = grid_.place_of(rank);
    for (const std::vector<Neighbour>& stage : exchanging.stages) {
      constexpr long most_partners = (Slots::background - Slots::first_message) / 2;
      require(std::ssize(stage) <= most_partners,
              "a stand-in takes at most {} partners; use fewer ranks", most_partners);
      long slot = Slots::first_message;
      for (const Neighbour& neighbour : stage) {
        const auto& [x, y, z] = neighbour.offset;
        if (const auto from = exchanging.rank_at(grid_, rank, place, {-x, -y, -z});
            from && exchanging.receiver(grid_, *from, grid_.place_of(*from), neighbour)) {
          const auto bytes = static_cast<long>(neighbour.bytes[*from]);
          const Place into = buffer(slot++, bytes, visit);
          visit.sink(Receive{.peer = *from, .bytes = bytes, .to = {&into, 1}});
        }
        if (const auto to = exchanging.receiver(grid_, rank, place, neighbour)) {
          const auto bytes = static_cast<long>(neighbour.bytes[rank]);
          visit.sink(Send{.peer = *to, .bytes = bytes, .from = buffer(slot++, bytes, visit)});
        }
      }
      if (slot > Slots::first_message) visit.sink(Wait::messages);
    }
  }

  void add(const Collecting& collecting, const Visit& visit) const {
    const long count = collecting.members(grid_);
    if (count == 1) return;
    std::vector<long> members;
    if (collecting.axis && count < grid_.ranks()) {
      const long stride = grid_.stride(*collecting.axis);
      const long first = visit.rank - grid_.place_of(visit.rank)[*collecting.axis] * stride;
      for (long member = 0; member < count; ++member) members.push_back(first + member * stride);
    }
    const long all_bytes = vector_size(collecting.kind, collecting.bytes, count);
    const bool brings_a_part = collecting.kind == CollectiveKind::allgather;
    visit.sink(Collective{
        .kind = collecting.kind,
        .bytes = collecting.bytes,
        .library = run_[arguments::library],
        .algorithm = collecting.algorithm,
        .members = members,
        .from = buffer(Slots::input, brings_a_part ? collecting.bytes : all_bytes, visit),
        .to = buffer(Slots::result, all_bytes, visit)});
  }

  std::unique_ptr<Phases> phases_;
  const Run& run_;
  long count_;
  const Grid& grid_ = phases_->grid();
  long period_ = phases_->period();
  std::vector<Kernel> kernels_ = run_.workload->kernels(run_);
  mutable long held_step_ = -1;
  mutable PhasedStep step_;
  mutable long working_set_rank_ = -1;
  mutable double working_set_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Program> program_of(std::unique_ptr<Phases> phases, const Instance& instance) {
  return std::make_unique<PhaseProgram>(std::move(phases), instance);
}

}  // namespace orrery::scenarios
