#pragma once

#include <set>
#include <string_view>
#include <vector>

namespace orrery::real {

/// From the kernel's notation, such as 0-15,64-79.
std::vector<int> cpus_in_list(std::string_view list);

/// One rank's share of a node's `cpus`. `near` has, for each rank of the node, the CPUs beside its
/// GPUs. Ranks with the same ones divide those, if each then gets `wanted_cpus` or as many as it
/// would otherwise. If not, all ranks divide all CPUs.
std::vector<int> cpus_of_rank(long rank, const std::vector<int>& cpus,
                              const std::vector<std::set<int>>& near, long wanted_cpus);

}  // namespace orrery::real
