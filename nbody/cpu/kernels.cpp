#include "nbody/cpu/kernels.hpp"

#include <algorithm>

#include "nbody/cpu/simd.hpp"
#include "nbody/cpu/thread_team.hpp"

namespace orrery::nbody {
namespace {

struct Part {
  long first;
  long count;

  Part piece(long index, long pieces) const {
    const long start = index * count / pieces;
    return {first + start, (index + 1) * count / pieces - start};
  }
};

/// The job for some of its targets and sources. `reactions` has room for all sources, or is null.
template <class Real>
ForceJob<Real> narrowed(ForceJob<Real> job, Part targets, Part sources, Vec4<Real>* reactions) {
  job.targets += targets.first;
  job.accelerations += targets.first;
  job.target_count = targets.count;
  job.sources += sources.first;
  job.source_count = sources.count;
  job.reactions = reactions ? reactions + sources.first : nullptr;
  return job;
}

/// Computes each pair within `part` once: those within either half, then those between the halves.
template <class Real>
void add_pulls_within(const ForceJob<Real>& job, Part part) {
  constexpr long too_few_to_halve = 128;
  if (part.count <= too_few_to_halve) {
    add_pulls(narrowed<Real>(job, part, part, nullptr));
    return;
  }
  add_pulls_within(job, part.piece(0, 2));
  add_pulls_within(job, part.piece(1, 2));
  add_pulls(narrowed(job, part.piece(0, 2), part.piece(1, 2), job.accelerations));
}

// In the symmetric jobs, each thread keeps one piece of the targets and takes another piece of the
// sources in each round. So no two write to one place, and the order of every sum is fixed.

template <class Real>
void share_between_blocks(const ForceJob<Real>& job, ThreadTeam& team) {
  const long members = team.members();
  for (long round = 0; round < members; ++round) {
    team.run([&](long member) {
      add_pulls(narrowed(job, Part{0, job.target_count}.piece(member, members),
                         Part{0, job.source_count}.piece((member + round) % members, members),
                         job.reactions));
    });
  }
}

/// Returns the reactions, which are still to be added.
template <class Real>
std::vector<Vec4<Real>> share_within_block(const ForceJob<Real>& job, ThreadTeam& team) {
  const long members = team.members();
  const Part all{0, job.target_count};
  std::vector<Vec4<Real>> reactions(job.target_count);
  team.run([&](long member) { add_pulls_within(job, all.piece(member, members)); });
  for (long round = 1; round <= members / 2; ++round) {
    team.run([&](long member) {
      const long other = (member + round) % members;
      Part targets = all.piece(member, members);
      Part sources = all.piece(other, members);
      // Half way round, two threads have each other's pieces, and split the pairs between them.
      if (2 * round == members && member < other) targets = targets.piece(0, 2);
      if (2 * round == members && member > other) sources = sources.piece(1, 2);
      add_pulls(narrowed(job, targets, sources, reactions.data()));
    });
  }
  return reactions;
}

}  // namespace

CpuKernels::CpuKernels(long threads)
    : team_(threads > 1 ? std::make_unique<ThreadTeam>(threads) : nullptr) {}

CpuKernels::~CpuKernels() = default;

template <class Real>
void CpuKernels::run(const ForceJob<Real>& job) {
  require_valid(job);
  Vec4<Real>* reactions = job.symmetric ? job.reactions : nullptr;
  if (!job.accumulate) std::fill_n(job.accelerations, job.target_count, Vec4<Real>{});
  if (reactions) std::fill_n(reactions, job.source_count, Vec4<Real>{});
  if (job.target_count == 0 || job.source_count == 0) return;

  const Part targets{0, job.target_count};
  const Part sources{0, job.source_count};
  if (!team_ && job.within_one_block()) {
    add_pulls_within(job, targets);
  } else if (!team_) {
    add_pulls(narrowed(job, targets, sources, reactions));
  } else if (job.within_one_block()) {
    const std::vector<Vec4<Real>> pending = share_within_block(job, *team_);
    run(AddJob<Real>{job.accelerations, pending.data(), job.target_count});
  } else if (job.symmetric) {
    share_between_blocks(job, *team_);
  } else {
    team_->run([&](long member) {
      add_pulls(narrowed<Real>(job, targets.piece(member, team_->members()), sources, nullptr));
    });
  }
}

template <class Real>
void CpuKernels::run(const LeapfrogJob<Real>& job) {
  const auto kick = static_cast<Real>(job.kick);
  const auto drift = static_cast<Real>(job.drift);
  for (long i = 0; i < job.count; ++i) {
    job.velocities[i] = advanced(job.velocities[i], job.accelerations[i], kick);
    job.moved[i] = advanced(job.positions[i], job.velocities[i], drift);
  }
}

template <class Real>
void CpuKernels::run(const AddJob<Real>& job) {
  for (long i = 0; i < job.count; ++i) {
    job.accelerations[i] = advanced(job.accelerations[i], job.reactions[i], Real{1});
  }
}

template void CpuKernels::run(const ForceJob<float>&);
template void CpuKernels::run(const ForceJob<double>&);
template void CpuKernels::run(const LeapfrogJob<float>&);
template void CpuKernels::run(const LeapfrogJob<double>&);
template void CpuKernels::run(const AddJob<float>&);
template void CpuKernels::run(const AddJob<double>&);

}  // namespace orrery::nbody
