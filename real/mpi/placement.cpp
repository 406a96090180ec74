#include "real/mpi/placement.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <tuple>

#include <fmt/format.h>

#include "real/mpi/world.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace orrery::real::mpi {
namespace {

struct Place {
  int rank_on_node = 0;
  int ranks_on_node = 1;
  /// As the launcher left them, and whether it left every rank of the node the same.
  cpu_set_t allowed{};
  bool shared = false;
};

Place find_place() {
  Place place;
  checked(::sched_getaffinity(0, sizeof place.allowed, &place.allowed), "read the core binding");
  MPI_Comm node = MPI_COMM_NULL;
  check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  place.rank_on_node = rank_in(node);
  place.ranks_on_node = size_of(node);
  cpu_set_t common;
  check(MPI_Allreduce(&place.allowed, &common, sizeof common, MPI_BYTE, MPI_BAND, node));
  check(MPI_Comm_free(&node));
  place.shared = CPU_EQUAL(&common, &place.allowed);
  return place;
}

long topology_id(int cpu, const char* level) {
  long id = 0;
  std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/topology/{}", cpu, level)) >> id;
  return id;
}

/// By socket and core, so that a block of them is close together and splits no core's threads.
std::vector<int> in_hardware_order(const cpu_set_t& allowed) {
  std::vector<std::tuple<long, long, int>> ordered;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    ordered.emplace_back(topology_id(cpu, "physical_package_id"), topology_id(cpu, "core_id"), cpu);
  }
  std::ranges::sort(ordered);
  std::vector<int> cpus;
  for (const auto& [socket, core, cpu] : ordered) cpus.push_back(cpu);
  return cpus;
}

}  // namespace

void take_place_on_node(const Request& request) {
  static const Place place = find_place();
  static const std::vector<int> cpus = in_hardware_order(place.allowed);
  const scenarios::Run& run = request.run;
  const int rank = rank_in(MPI_COMM_WORLD);
  if (place.ranks_on_node != run.ranks_per_node ||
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
    const auto block = scenarios::block_of(place.rank_on_node, place.ranks_on_node, cpus.size());
    CPU_ZERO(&own);
    for (long index = block.first; index < block.end; ++index) CPU_SET(cpus[index], &own);
  }
  checked(::sched_setaffinity(0, sizeof own, &own), "bind to cores");
}

}  // namespace orrery::real::mpi
