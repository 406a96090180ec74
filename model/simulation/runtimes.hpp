#pragma once

#include <numeric>

#include "model/schedule/job.hpp"

// Each function fills a job's schedule with all its steps. An N-body's exchange has all_rounds()
// rounds that differ only in who sends to whom, and `rounds` of them are simulated.

namespace orrery::model {

namespace mpi {
void schedule_graphs(Job& job);
void schedule_probe(Job& job);

/// A ring leaves the other rounds out, and its time is extrapolated from two such schedules.
void schedule_nbody(Job& job, long rounds);
long all_rounds(const scenarios::Run& run);
bool goes_round_a_ring(const scenarios::Run& run);
}  // namespace mpi

// Elsewhere the rounds overlap, so each one that is simulated carries the weight of those left out.

namespace starpu {
void schedule_graphs(Job& job);
void schedule_nbody(Job& job, long rounds);
inline long all_rounds(const scenarios::Run& run) { return run.ranks() - 1; }
}  // namespace starpu

namespace mpp {
void schedule_graphs(Job& job);
void schedule_nbody(Job& job, long rounds);
inline long all_rounds(const scenarios::Run& run) { return run.nodes * run.workers_per_node - 1; }
}  // namespace mpp

/// How far away the partner is in one of `rounds` rounds that stand for `all`: spread evenly over
/// 1 to `all`.
inline long sampled_distance(long round, long rounds, long all) {
  return 1 + (2 * round + 1) * all / (2 * rounds);
}

/// Whom `member` of `members` sends to in a round. Few rounds of plain shifts would pile all
/// traffic on a few upper links, so then the distances also turn from member to member.
inline long sampled_partner(long member, long round, long rounds, long members) {
  if (rounds == members - 1) return (member + round + 1) % members;
  long stride = static_cast<long>(0.618 * static_cast<double>(members)) | 1;
  while (std::gcd(stride, members) != 1) ++stride;
  // Now and then that is the member itself, which at least overloads nobody.
  return (member * stride + sampled_distance(round, rounds, members - 1)) % members;
}

}  // namespace orrery::model
