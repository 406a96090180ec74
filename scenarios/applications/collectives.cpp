#include "scenarios/applications/collectives.hpp"

#include <deque>

#include "scenarios/applications/application.hpp"
#include "scenarios/applications/probe_program.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/collectives/algorithms.hpp"
#include "support/require.hpp"

namespace orrery::scenarios {
namespace {

/// Rank r is in group r mod `groups`. It has a buffer for its input, and one for its result.
class CollectiveProgram final : public ProbeProgram {
 public:
  CollectiveProgram(const Instance& instance, CollectiveKind kind)
      : ProbeProgram(instance, buffer_bytes(instance.run, kind)),
        kind_(kind),
        real_(instance.purpose != Purpose::model) {
    if (real_) return;
    steps_.count = 1;
    steps_.share = static_cast<double>(run_.steps);
  }

  void operations(long /*step*/, long rank, const Sink& sink) const override {
    const long groups = run_[arguments::groups];
    if (groups > 1 && members_.empty()) {
      members_.resize(groups);
      for (long member = 0; member < run_.ranks(); ++member)
        members_[member % groups].push_back(member);
    }
    // This barrier keeps one call from overlapping the next, as the usual benchmarks do.
    if (real_) sink(Collective{.timed = false});
    sink(Collective{.kind = kind_,
                    .bytes = run_[arguments::bytes],
                    .library = run_[arguments::library],
                    .algorithm = run_[arguments::algorithm],
                    .members = groups > 1 ? members_[rank % groups] : std::span<const long>(),
                    .from = {buffer(rank, 0)},
                    .to = {buffer(rank, 1)},
                    .lists_counts = lists_counts()});
  }

 private:
  bool lists_counts() const {
    const MpiCall call = run_[arguments::mpi_call];
    const long members = run_.ranks() / run_[arguments::groups];
    const bool divides = run_[arguments::bytes] / element_bytes_of(kind_) % members == 0;
    require(!real_ || divides || call != MpiCall::reduce_scatter_block,
            "MPI_Reduce_scatter_block needs equal blocks; make bytes a multiple of {}",
            members * element_bytes_of(kind_));
    return call == MpiCall::automatic ? !divides : call == MpiCall::reduce_scatter;
  }

  static std::vector<long> buffer_bytes(const Run& run, CollectiveKind kind) {
    const long bytes = run[arguments::bytes];
    const long all = vector_size(kind, bytes, run.ranks() / run[arguments::groups]);
    return {kind == CollectiveKind::allgather ? bytes : all, all};
  }

  CollectiveKind kind_;
  bool real_;
  mutable std::vector<std::vector<long>> members_;
};

class CollectiveProbe final : public Application {
 public:
  explicit CollectiveProbe(CollectiveKind kind)
      : Application({.name = name_of(kind),
                     .arguments = arguments_of(kind),
                     .probe = true,
                     .is_collective = true}),
        kind_(kind) {}

  std::unique_ptr<Program> program(const Instance& instance) const override {
    return std::make_unique<CollectiveProgram>(instance, kind_);
  }

  std::optional<Footprint> footprint(const Run& run) const override {
    const long members = run.ranks() / run[arguments::groups];
    return Footprint{.rank_bytes =
                         static_cast<double>(vector_size(kind_, run[arguments::bytes], members))};
  }

  std::optional<double> least_node_bytes(const Run& run) const override {
    // An alltoall's blocks all differ, so no algorithm sends less than the direct ones do.
    if (run[arguments::algorithm] != Algorithm::automatic || run[arguments::groups] > 1 ||
        kind_ == CollectiveKind::alltoall)
      return std::nullopt;
    const bool is_divided =
        kind_ == CollectiveKind::allgather || kind_ == CollectiveKind::reduce_scatter;
    return static_cast<double>(vector_size(kind_, run[arguments::bytes], run.ranks())) *
           (is_divided ? 1 - 1 / static_cast<double>(run.nodes) : 1);
  }

  void complete(Run& run) const override {
    constexpr long most_vector_bytes = 1L << 44;
    const long groups = run[arguments::groups];
    require(run.ranks() % groups == 0,
            "impossible layout: {} ranks do not make {} equal groups; use a divisor of the ranks",
            run.ranks(), groups);
    require(vector_size(kind_, 1, run.ranks() / groups) <=
                most_vector_bytes / std::max(run[arguments::bytes], 1L),
            "a rank would hold more than the limit of 16 TiB; use fewer bytes");
    const Algorithm algorithm = run[arguments::algorithm];
    // NCCL_ALGO applies to a whole job; NCCL chooses for itself where it lacks that algorithm.
    if (!runs_as_kernels(run[arguments::library]) ||
        (algorithm != Algorithm::ring && algorithm != Algorithm::tree &&
         algorithm != Algorithm::pat)) {
      require_algorithm(kind_, algorithm);
    }
  }

 private:
  static std::vector<const Argument*> arguments_of(CollectiveKind kind) {
    std::vector<const Argument*> own{&arguments::library, &arguments::algorithm,
                                     &arguments::groups};
    if (kind != CollectiveKind::barrier) own.push_back(&arguments::bytes);
    if (kind == CollectiveKind::reduce_scatter) own.push_back(&arguments::mpi_call);
    return own;
  }

  CollectiveKind kind_;
};

}  // namespace

const Application* applications::collective(CollectiveKind kind) {
  static const std::deque<CollectiveProbe> all = [] {
    std::deque<CollectiveProbe> list;
    for (std::size_t index = 0; index < names<CollectiveKind>.size(); ++index)
      list.emplace_back(static_cast<CollectiveKind>(index));
    return list;
  }();
  return &all[static_cast<std::size_t>(kind)];
}

std::optional<CollectiveKind> collective_of(const Run& run) {
  if (!run.workload->traits().is_collective) return std::nullopt;
  return value_named<CollectiveKind>("collective", name_of(run.workload));
}

}  // namespace orrery::scenarios
