#pragma once

#include <set>
#include <string_view>
#include <vector>

namespace orrery::real {

/// Parses Linux's notation for CPU lists, such as 0-15,64-79.
std::vector<int> cpus_in_list(std::string_view list);

/// One rank's share of a node's `cpus`. `near` has, for each rank of the node, the CPUs local to
/// its GPUs. Ranks with the same local CPUs divide those, provided that each then gets
/// `wanted_cpus`, or as many as in an even split. Otherwise all ranks divide all CPUs evenly.
std::vector<int> cpus_of_rank(long rank, const std::vector<int>& cpus,
                              const std::vector<std::set<int>>& near, long wanted_cpus);

}  // namespace orrery::real
