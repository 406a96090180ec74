#include "real/mpi/placement.hpp"

#include <sched.h>

#include <fmt/format.h>

#include "real/binding.hpp"
#include "real/machine.hpp"
#include "real/mpi/node.hpp"
#include "real/mpi/world.hpp"
#include "support/cpus.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace orrery::real::mpi {
namespace {

struct RankOnNode {
  int rank_on_node = 0;
  int ranks_on_node = 1;
  /// The CPUs that the launcher allowed, and whether it allowed all ranks of the node the same.
  cpu_set_t allowed{};
  bool shared = false;
};

RankOnNode find_place() {
  RankOnNode place;
  checked(::sched_getaffinity(0, sizeof place.allowed, &place.allowed), "read the core binding");
  const NodeCommunicator node;
  place.rank_on_node = rank_in(node.handle());
  place.ranks_on_node = size_of(node.handle());
  cpu_set_t common;
  check(MPI_Allreduce(&place.allowed, &common, sizeof common, MPI_BYTE, MPI_BAND, node.handle()));
  place.shared = CPU_EQUAL(&common, &place.allowed);
  return place;
}

/// The CPUs local to each rank's GPUs. Left empty if the CPUs compute too, since a rank then needs
/// its full share of them.
std::vector<std::set<int>> cpus_near_ranks(const scenarios::Run& run) {
  std::vector<std::set<int>> near(run.ranks_per_node);
  if (!run.on_gpu() || run.cpu_share > 0) return near;
  for (long rank = 0; rank < run.ranks_per_node; ++rank) {
    for (long gpu = 0; gpu < run.workers_per_rank(); ++gpu) {
      const std::vector<int> cpus = this_machine().cpus_near_gpu(run, first_gpu(run, rank) + gpu);
      near[rank].insert(cpus.begin(), cpus.end());
    }
  }
  return near;
}

}  // namespace

void take_place_on_node(const Request& request) {
  static const RankOnNode place = find_place();
  // Read once, before any binding here. In this order, a block of CPUs is physically close.
  static const std::vector<int> cpus = [] {
    std::vector<int> numbers;
    for (const Cpu& cpu : usable_cpus()) numbers.push_back(cpu.number);
    return numbers;
  }();
  const scenarios::Run& run = request.run;
  const int rank = rank_in(MPI_COMM_WORLD);
  const long first_rank = rank - rank % run.ranks_per_node;
  if (place.ranks_on_node != std::min(run.ranks_per_node, run.ranks() - first_rank) ||
      place.rank_on_node != rank % run.ranks_per_node) {
    throw InputError(fmt::format(
        "nodes={} ranks_per_node={} was asked for, but rank {} is number {} of {} on its node; "
        "make the launcher fill each node with {} consecutive ranks",
        run.nodes, run.ranks_per_node, rank, place.rank_on_node + 1, place.ranks_on_node,
        run.ranks_per_node));
  }

  cpu_set_t own = place.allowed;
  const long cores_needed = run.ranks_per_node * (run.on_gpu() ? 1 : run.workers_per_rank());
  if (request.bind && place.shared && std::ssize(cpus) >= cores_needed) {
    // Besides its workers, a rank may have one thread that submits and one that communicates.
    const long wanted_cpus = run.workers_per_rank() + 2;
    CPU_ZERO(&own);
    for (const int cpu :
         cpus_of_rank(place.rank_on_node, cpus, cpus_near_ranks(run), wanted_cpus)) {
      CPU_SET(cpu, &own);
    }
  }
  checked(::sched_setaffinity(0, sizeof own, &own), "bind to cores");
}

}  // namespace orrery::real::mpi
