#pragma once

#include <utility>

#include "model/schedule/job.hpp"

namespace orrery::model::starpu {

/// StarPU on each rank: a thread that inserts tasks, one that communicates, and a pool of workers.
class Ranks {
 public:
  /// With `limits_sends`, only a few of a rank's sends are in flight at once.
  Ranks(Job& job, bool limits_sends);

  /// Inserts one of the rank's own tasks. It adds a request for each remote input, and as many
  /// again for the data that other ranks need.
  Op insert(long rank, long inputs, long remote_inputs);

  /// Under implicit insertion, skips other ranks' tasks, which have `inputs` inputs in total.
  void skip(long rank, long tasks, long inputs);

  /// The latest operation of the rank's insertion thread.
  Op inserted(long rank);

  /// The insertion thread has no core of its own, so workers lose a share of the time it took.
  void begin_step(long rank) {
    step_insertion_seconds_[rank] = std::exchange(insertion_seconds_[rank], 0);
  }

  /// Makes a replica on another rank, for later readers there too. It represents `copies` sends.
  Op send(long from_rank, long to_rank, long bytes, After ready_to_send, int priority,
          double copies = 1);

  /// A copy to one of the rank's GPUs, which overlaps with their computing.
  Op prefetch(long rank, const Cost& copy, Op arrived) {
    return job_.schedule.add(copy, {arrived}, {}, buses_[rank]);
  }

  /// Runs a task on whichever of the rank's workers is free. `slot` tells a step's tasks apart.
  Op run(long rank, long slot, const scenarios::Task& task, const Cost& copies, long inputs,
         After after);

  /// Lets one of the rank's CPU workers take the task that was run last, if it would end sooner.
  void offer_to_cores(long rank, const scenarios::Call& call, const Cost& copies, long inputs);

 private:
  struct Skipped {
    long tasks = 0;
    long inputs = 0;
  };

  void add_insertion(long rank, Cost cost, long skipped_tasks, long skipped_inputs);

  Job& job_;
  bool takes_priorities_;
  Cost insert_task_, insert_input_, insert_request_, skip_task_, skip_input_;
  Cost task_, input_, message_, wake_, interference_;
  std::vector<Op> inserted_;
  /// The tasks skipped since each rank's latest insertion. Their cost is added to its next one.
  std::vector<Skipped> skipped_;
  std::vector<double> insertion_seconds_;
  std::vector<double> step_insertion_seconds_;
  std::vector<Resource> communicators_;
  /// Empty unless sends are limited.
  std::vector<Resource> send_slots_;
  std::vector<Resource> buses_;
  std::vector<Resource> pools_;
  std::vector<Resource> cpu_pools_;
};

}  // namespace orrery::model::starpu
