#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "real/mpi/background.hpp"
#include "real/mpi/buffers.hpp"
#include "real/mpi/collective.hpp"
#include "real/mpi/communicators.hpp"
#include "real/mpi/exchange.hpp"
#include "real/mpi/timing.hpp"

namespace orrery::real::mpi {

/// What all of a rank's steps share. It must outlive their plans.
struct RankState {
  Buffers buffers;
  Timing& timing;
  Communicators communicators{};
  Background background{};
};

/// One rank's operations of one step, bound to their buffers before they are timed. It serves every
/// step that has the same signature.
class StepPlan {
 public:
  StepPlan(const scenarios::Run& run, const scenarios::Program& program, long step,
           RankState& state);
  StepPlan(const StepPlan&) = delete;
  StepPlan& operator=(const StepPlan&) = delete;

  /// Replaces the kernel calls with those of another step of this signature, or of another pass.
  void update_calls(const scenarios::Program& program, long step);

  /// Runs the step, and adds it to the result's counts.
  void run(long step);

  /// A measure of the plan's memory use.
  long entries() const { return entries_; }

  /// Returns -1 if the step has no messages.
  long longest_message_bytes() const { return longest_message_bytes_; }

 private:
  class Builder;

  /// Actions that show as one span of a trace.
  struct Phase {
    const char* activity;
    bool timed = true;
    std::vector<std::function<void()>> actions{};
  };

  RankState& state_;
  int rank_ = rank_in(MPI_COMM_WORLD);
  std::vector<Phase> phases_;
  // What the actions refer to.
  std::deque<Exchange> exchanges_;
  std::deque<Collective> collectives_;
  std::deque<Background::Part> background_parts_;
  std::deque<std::vector<Launch>> batches_;
  std::vector<std::vector<Operand>> operand_lists_;
  /// The batch and position of each of the program's calls, in program order.
  std::vector<std::pair<std::vector<Launch>*, std::size_t>> calls_;

  scenarios::Counts counts_;
  std::vector<long> worker_tasks_;
  long entries_ = 0;
  long longest_message_bytes_ = -1;
};

/// Refuses a step that is too large to plan.
void check_step_size(long tasks, long entries);

}  // namespace orrery::real::mpi
