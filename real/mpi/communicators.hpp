#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "real/mpi/world.hpp"

namespace orrery::real::mpi {

/// The communicators of one run, each created on first use. All ranks of the job must ask for
/// theirs in the same order.
class Communicators {
 public:
  /// Empty `members` means all ranks. Background communication gets separate communicators, so that
  /// its messages and calls never match the foreground's.
  MPI_Comm of(std::span<const long> members, bool in_background) {
    if (members.empty() && !in_background) return MPI_COMM_WORLD;
    const int rank = rank_in(MPI_COMM_WORLD);
    const auto place = static_cast<int>(std::ranges::find(members, rank) - members.begin());
    const auto colour = static_cast<int>(members.empty() ? 0 : members.front());
    const std::pair key(std::vector(members.begin(), members.end()), in_background);
    return made_.try_emplace(key, colour, members.empty() ? rank : place).first->second.get();
  }

 private:
  std::map<std::pair<std::vector<long>, bool>, Communicator> made_;
};

}  // namespace orrery::real::mpi
