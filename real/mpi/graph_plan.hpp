#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "real/machine.hpp"
#include "real/mpi/exchange.hpp"
#include "scenarios/applications/taskgraph/task_graph.hpp"

namespace orrery::real::mpi {

/// All that one rank does in one step of its graphs.
struct StepPlan {
  /// An input that another device of this rank has.
  struct Fetch {
    Device* device;
    std::byte* to;
    const std::byte* from;
    long bytes;
  };

  std::vector<Fetch> fetches;
  std::unique_ptr<Exchange> exchange;
  /// For each device. Steps that share the plan differ only in the tasks' step and iterations.
  std::vector<std::vector<GraphTask>> tasks;
  std::vector<std::vector<TaskInput>> input_lists;
  /// A measure of its memory.
  long entries = 0;
};

/// Owns a rank's buffers, and works out its steps before they are timed.
class GraphPlanner {
 public:
  GraphPlanner(const scenarios::Run& run, const std::vector<scenarios::TaskGraph>& graphs,
               const Devices& devices);

  long steps() const { return steps_; }

  /// Valid until the next call.
  StepPlan& plan(long step);

 private:
  /// Many small buffers out of few allocations, which are slow on a GPU.
  class Arena {
   public:
    Arena(Device& device, Memory memory) : device_(&device), memory_(memory) {}
    std::byte* take(long bytes);

   private:
    Device* device_;
    Memory memory_;
    std::vector<Buffer> slabs_;
    long used_bytes_ = 0;
    long slab_bytes_ = 0;
  };

  /// A point has an output for even steps, one for odd steps, and scratch space.
  enum class Slot : std::uint8_t { even, odd, scratch };

  /// The devices that read each point of the step before.
  using Readers = std::map<long, std::vector<long>>;

  std::unique_ptr<StepPlan> make_plan(long step);
  Readers add_tasks(const scenarios::TaskGraph& graph, long step, StepPlan& plan);
  void add_sends(const scenarios::TaskGraph& graph, long step, std::vector<Parcel>& sends);
  Parcel receive(const scenarios::TaskGraph& graph, long step, long point,
                 const std::vector<long>& readers);

  scenarios::Range own_points(const scenarios::TaskGraph& graph) const;
  long device_of(const scenarios::TaskGraph& graph, long point) const;

  /// `arena` is a device's number, or one past the last for pinned memory.
  std::byte* buffer(long arena, const scenarios::TaskGraph& graph, long point, Slot slot);
  std::byte* output(long arena, const scenarios::TaskGraph& graph, long step, long point) {
    return buffer(arena, graph, point, step % 2 == 0 ? Slot::even : Slot::odd);
  }

  const scenarios::Run& run_;
  const std::vector<scenarios::TaskGraph>& graphs_;
  const Devices& devices_;
  long rank_ = rank_in(MPI_COMM_WORLD);
  bool staged_;
  /// How many of this rank's points are in the graphs before each, and at the end in all.
  std::vector<long> points_before_{0};
  std::vector<Arena> arenas_;
  std::map<std::tuple<long, long, long, Slot>, std::byte*> buffers_;
  std::map<std::vector<long>, std::unique_ptr<StepPlan>> plans_;
  long steps_ = 0;
  /// As far as memory allows; a later step is looked up, or planned, when it comes.
  std::vector<StepPlan*> plan_of_step_;
  std::unique_ptr<StepPlan> passing_plan_;
};

}  // namespace orrery::real::mpi
