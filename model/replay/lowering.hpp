#pragma once

#include "model/mpi/exchange.hpp"
#include "model/replay/gpu_scaling.hpp"
#include "model/replay/replay.hpp"

namespace orrery::model {

/// Schedules recorded calls, turn by turn. A long recording goes into several schedules, each of
/// which ends where all ranks meet with nothing in flight. One with streams goes into one.
class ReplayLowering {
 public:
  /// The time that a rank spends in one event.
  struct Stay {
    std::int32_t rank;
    std::int32_t event;
    Op entered;
    Op left;
  };

  /// Where the loop's own rank has ended its first or its last tick.
  struct Mark {
    Op op;
    Amounts amounts;
  };

  /// What the operations from `first` on are for. Only a recording with streams has these.
  struct Origin {
    enum Kind : std::uint8_t { other, host, kernel, copy, communication };

    Op first;
    Kind kind;
    std::int32_t rank;
    std::int32_t event;
    std::int32_t site;
  };

  ReplayLowering(const Replay& replay, const recording::Matching& matching);

  /// Fills the next schedule, starting each rank after its delay. Returns their last operations.
  mpi::PerRank fill(Job& job, std::span<const double> delays_seconds);

  bool has_ended() const { return turn_ == matching_.turns.size(); }

  /// These refer to the latest schedule.
  const std::vector<Origin>& origins() const { return origins_; }
  const std::vector<Stay>& stays() const { return stays_; }
  const std::vector<Mark>& marks() const { return marks_; }

  /// For each rank, the factor by which its computing takes longer than it did in the recording.
  const std::vector<double>& slowdowns() const { return slowdowns_; }

  const std::vector<GpuScaling>& scalings() const { return scalings_; }

  /// The recording's computing, unmodelled time and time in calls that are scheduled so far.
  double replayed_seconds() const { return replayed_seconds_; }

 private:
  struct Flight {
    Op posted = no_op;
    Op on_card = no_op;
    Op requested = no_op;
    Op delivered = no_op;
    /// The schedule in which it was requested.
    std::int32_t schedule = -1;
  };

  const recording::Event& event_at(long rank, std::int32_t position) const {
    return recording_.ranks[rank].events[position];
  }

  void pass_time_before(std::int32_t rank, const recording::Event& event);
  void access_window(std::int32_t link, recording::Operation operation, Op& ready);
  void start(std::int32_t rank, std::int32_t position);
  void end(std::int32_t rank, std::int32_t position);
  void start_transfer(std::int32_t rank, std::int32_t position, Op& ready);
  void end_transfer(std::int32_t rank, std::int32_t position, Op& ready);
  void note_origin(Origin::Kind kind, std::int32_t rank, std::int32_t event, std::int32_t site);
  mpi::Manner manner_of(recording::Buffer buffer) const;
  mpi::Manner manner_at(std::int32_t link) const;
  Message message_at(std::int32_t link) const;
  Message transferred(std::int32_t link);
  bool holds_sender(std::int32_t link) const;
  void end_meeting(std::int32_t rank, std::int32_t link, bool has_blocked, Op& ready);
  void hold(const recording::Meeting& meeting);
  bool can_cut_at(std::int32_t link) const;

  void prepare_streams();
  void start_entry(std::int32_t number, std::int32_t index);
  void end_entry(std::int32_t number, std::int32_t index);
  Op join_with(Op op, std::span<const recording::Place> places);
  /// Joins all that the rank has launched before that event.
  Op join_with_launched(Op op, std::int32_t rank, std::int32_t position);

  const Replay& replay_;
  const recording::Recording& recording_ = replay_.recording;
  const recording::Matching& matching_;
  Job* job_ = nullptr;
  std::int32_t schedule_ = -1;
  std::size_t turn_ = 0;
  std::vector<std::int32_t> stages_;
  /// For each rank: its last operation, and its last one before the current event.
  mpi::PerRank ready_;
  mpi::PerRank entered_;
  /// An operation for each rank, reused for one collective at a time.
  mpi::PerRank scratch_;
  std::vector<Flight> flights_;

  /// By rank and event: when a call that uses a stream was entered.
  std::vector<std::vector<Op>> launched_;
  /// By stream and entry.
  std::vector<std::vector<Op>> ended_;
  std::vector<GpuScaling> scalings_;
  std::optional<CollectiveCosts> stream_costs_;
  std::vector<Origin> origins_;

  struct OpenMeeting {
    /// For each rank: its arrival, or its departure once the collective has been scheduled.
    std::unordered_map<std::int32_t, Op> ready;
    bool is_held = false;
  };
  std::unordered_map<std::int32_t, OpenMeeting> meetings_;
  /// The receives and rendezvous sends of started messages that have yet to complete.
  long open_ends_ = 0;
  bool is_cut_ = false;
  std::vector<Stay> stays_;
  std::vector<Mark> marks_;
  std::vector<double> slowdowns_;
  double replayed_seconds_ = 0;
};

}  // namespace orrery::model
