#pragma once

#include <map>
#include <vector>

#include "model/mpi/exchange.hpp"

namespace orrery::model::mpi {

/// One step of a program for all scheduled ranks, with its costs worked out and its messages
/// matched.
class Listing {
 public:
  /// Kernels that one worker is given together, or copies that the rank itself makes.
  struct Batch {
    Cost cost;
    Worker worker = 0;
    bool on_cores = false;
    bool on_helping_cpu = false;
    long bytes_in = 0;
    long bytes_out = 0;
  };

  struct Stage {
    enum Kind : std::uint8_t {
      launch,
      copy,
      post,
      wait_for_messages,
      wait_for_devices,
      world_call,
      collective,
      end_of_round
    };

    Kind kind;
    /// The index of its batch, call or world call.
    long value = 0;
    /// The messages that are posted, or waited for.
    scenarios::Range sends{};
    scenarios::Range receives{};
  };

  struct Request {
    long from_rank;
    Residence target;
  };

  /// A collective call, listed once for all its members.
  struct Call {
    scenarios::Collective collective;
    std::vector<long> ranks;
  };

  explicit Listing(const Job& job);

  /// Lists one step, replacing the previous one.
  void read(const scenarios::Program& program, long step);

  std::span<const Stage> stages_of(long rank) const {
    return std::span(stages_).subspan(first_stage_[rank],
                                      first_stage_[rank + 1] - first_stage_[rank]);
  }

  std::vector<Batch> batches;
  std::vector<Call> calls;
  std::vector<scenarios::WorldCall> world_calls;
  std::vector<Message> sends;
  std::vector<Request> receives;
  /// The message of each receive; null if nobody sends it.
  std::vector<Message*> matches;
  /// The number of compute calls that had work.
  long tasks = 0;

 private:
  /// What a worker has been given and not yet launched.
  struct Pending {
    Batch batch;
    long calls = 0;
    Cost copies;
    long copy_count = 0;
    long copy_readers = 0;
  };

  void add(const scenarios::Compute& compute);
  void add(const scenarios::Copy& copy);
  void add(const scenarios::Send& send);
  void add(const scenarios::Receive& receive);
  void add(scenarios::Wait wait);
  void add(const scenarios::Collective& collective);
  void add(const scenarios::WorldCall& call);
  void add(scenarios::EndOfRound);
  // Only an application file has these, and its phases are lowered directly.
  void add(scenarios::BeginPhase /*unused*/) {}
  void add(scenarios::Background /*unused*/) {}

  void flush_launches(bool with_bare_copies = false);
  void flush_rank_copies();
  void flush_posts();
  void take_turns();
  void match();

  const Job& job_;
  std::vector<Stage> stages_;
  std::vector<long> first_stage_;
  std::vector<long> first_receive_;

  /// The calls of each set of ranks, in order. The empty set means all ranks.
  std::map<std::vector<long>, std::vector<long>> calls_of_members_;

  // How many calls the rank being read has made with each set of ranks.
  std::map<const std::vector<long>*, std::size_t> calls_made_;
  long rank_ = 0;
  long node_ = 0;
  /// One for each of the rank's workers, followed by one for its helping CPU.
  std::vector<Pending> pending_;
  bool has_calls_ = false;
  Cost rank_copies_;
  /// The messages that are posted but not yet waited for.
  scenarios::Range open_sends_;
  scenarios::Range open_receives_;
};

}  // namespace orrery::model::mpi
