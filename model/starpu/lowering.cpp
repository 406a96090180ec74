#include "model/starpu/lowering.hpp"

#include "model/schedule/versions.hpp"
#include "model/starpu/ranks.hpp"

namespace orrery::model::starpu {
namespace {

using namespace scenarios;

class Lowering {
 public:
  Lowering(Job& job, const scenarios::TaskFlow& flow, long rounds)
      : job_(job),
        flow_(flow),
        rounds_(rounds),
        ranks_(job, has_backlog_),
        data_(flow.handles()),
        walks_(job.ranks()) {}

  void add_step(long step) {
    const Range gathered = flow_.gathered(step);
    for (long rank = 0; rank < job_.ranks(); ++rank) {
      walks_[rank] = {.step_began = gathered.size() > 0 || may_send(step, rank)
                                        ? ranks_.inserted(rank)
                                        : no_op};
      ranks_.begin_step(rank);
    }
    gathered.size() > 0 ? add_gathering_tasks(step, gathered) : add_tasks(step);
    job_.schedule.amounts.tasks += static_cast<double>(flow_.size(step)) / job_.window.weight();
    job_.end_step();
  }

 private:
  struct Datum : Version {
    /// The tasks that read it on its owner's rank.
    std::vector<Op> readers;
  };

  /// The progress of a rank's insertion thread through a step.
  struct Walk {
    /// The operation after which the rank's sends are requested.
    Op step_began = no_op;
    long own_tasks = 0;
  };

  long node_of(long rank) const { return job_.placement.node_of_rank(rank); }
  bool has_gpu(long rank) const { return job_.placement.has_own_gpu(node_of(rank)); }

  Cost copy(long rank, Direction direction, long bytes) const {
    return job_.costs.transfers.copy(job_.placement.hardware(node_of(rank)), direction, bytes);
  }

  /// A deep graph would otherwise spend an operation on every rank in each of its narrow steps.
  bool may_send(long step, long rank) {
    if (!job_.run.is_recorded_graph()) return true;
    flow_.exports(step, rank, exports_);
    return !exports_.empty();
  }

  void add_tasks(long step) {
    const long inputs_each = typical_inputs(step);
    for (long rank = 0; rank < job_.ranks(); ++rank) {
      long walked = 0;
      const auto skip_to = [&](long index) {
        ranks_.skip(rank, index - walked, (index - walked) * inputs_each);
        walked = index + 1;
      };
      flow_.tasks_of(step, rank, indices_);
      for (const long index : indices_) {
        skip_to(index);
        flow_.describe(step, index, task_);
        add_task(rank);
      }
      skip_to(flow_.size(step));
    }
    // A rank that inserts only its own tasks cannot know whether a replica is still valid.
    if (!is_implicit_) {
      for (const Handle handle : fetched_) data_[handle].replicas.clear();
    }
    fetched_.clear();
  }

  /// The typical inputs of the tasks that ranks skip: those of one in the middle of the first row.
  long typical_inputs(long step) {
    const long tasks = flow_.size(step);
    if (tasks == 0) return 0;
    flow_.describe(step, (row_ > 0 ? std::min(tasks, row_) : tasks) / 2, task_);
    return task_.inputs();
  }

  void add_task(long rank) {
    const long inputs = task_.inputs();
    after_.clear();
    missing_.clear();
    for (const Access& access : task_.accesses) {
      if (!access.is_input()) continue;
      const Handle handle = access.handle;
      Datum& datum = data_[handle];
      if (flow_.owner(handle) == rank) {
        after_.push_back(access.mode == Access::follow ? datum.writer : on_any_gpu(handle, rank));
        read_here_.push_back(&datum);
      } else if (const Op replica = datum.replica_at(rank); replica != no_op) {
        after_.push_back(replica);
      } else {
        missing_.push_back(handle);
      }
    }
    const Op inserted = ranks_.insert(rank, inputs, std::ssize(missing_));
    after_.push_back(inserted);
    Cost copies;
    for (const Handle handle : missing_) {
      after_.push_back(fetch(handle, rank, inserted));
      if (has_gpu(rank) && !has_backlog_)
        copies.add(copy(rank, Direction::to_device, flow_.bytes(handle)));
    }
    run_task(rank, copies, inputs);
  }

  /// The scheduler spreads a value's readers over the rank's GPUs, so they wait for a copy of it.
  Op on_any_gpu(Handle handle, long rank) {
    Datum& datum = data_[handle];
    if (!has_backlog_ || !has_gpu(rank) || job_.run.workers_per_rank() == 1) return datum.writer;
    if (const Op replica = datum.replica_at(rank); replica != no_op) return replica;
    const Cost cost = copy(rank, Direction::between_devices, flow_.bytes(handle));
    return datum.replicas.emplace_back(rank, ranks_.prefetch(rank, cost, datum.writer)).second;
  }

  Op fetch(Handle handle, long rank, Op requested) {
    Datum& datum = data_[handle];
    const long from = flow_.owner(handle);
    const long bytes = flow_.bytes(handle);
    // Under implicit insertion a send has the priority of the first task that needs it.
    const int priority = is_implicit_ ? task_.priority : 0;
    const Op on_host =
        has_gpu(from) ? job_.schedule.add(copy(from, Direction::to_host, bytes), {datum.writer})
                      : datum.writer;
    Op arrival =
        ranks_.send(from, rank, bytes, {on_host, walks_[from].step_began, requested}, priority);
    if (has_gpu(rank) && has_backlog_)
      arrival = ranks_.prefetch(rank, copy(rank, Direction::to_device, bytes), arrival);
    datum.replicas.emplace_back(rank, arrival);
    fetched_.push_back(handle);
    return arrival;
  }

  /// Runs the task after `after_`, and after the writers and readers of what it overwrites.
  void run_task(long rank, const Cost& copies, long inputs) {
    for (const Access& access : task_.accesses) {
      if (!access.writes()) continue;
      const Datum& datum = data_[access.handle];
      after_.push_back(datum.writer);
      after_.insert(after_.end(), datum.readers.begin(), datum.readers.end());
    }
    const Op done = task_.on_host
                        ? job_.on_host(node_of(rank), task_.call, after_)
                        : ranks_.run(rank, walks_[rank].own_tasks++, task_, copies, inputs, after_);
    if (job_.run.cpu_workers > 0 && !task_.on_host)
      ranks_.offer_to_cores(rank, task_.call, visit_to_host(rank), inputs);
    for (Datum* datum : read_here_) datum->readers.push_back(done);
    read_here_.clear();
    for (const Access& access : task_.accesses) {
      if (!access.writes()) continue;
      data_[access.handle].overwrite(done);
      data_[access.handle].readers.clear();
    }
  }

  /// Data is taken to live on the GPUs, so a core fetches what it reads and returns what it writes.
  Cost visit_to_host(long rank) const {
    Cost cost;
    if (!has_gpu(rank)) return cost;
    for (const Access& access : task_.accesses) {
      const long bytes = flow_.bytes(access.handle);
      if (bytes == 0) continue;
      if (access.mode == Access::read || access.mode == Access::update)
        cost.add(copy(rank, Direction::to_host, bytes));
      if (access.writes()) cost.add(copy(rank, Direction::to_device, bytes));
    }
    return cost;
  }

  /// Every rank needs every part, so a few partners of each rank represent all.
  void add_gathering_tasks(long step, Range parts) {
    const long count = job_.ranks();
    const long on_node = job_.run.ranks_per_node;
    job_.transport.expect_all_to_all();
    std::vector<std::vector<Op>> inputs(count);
    std::vector<Handle> own_parts;
    long all_bytes = 0;
    for (Handle part = parts.first; part < parts.end; ++part) {
      all_bytes += flow_.bytes(part);
      if (flow_.owner(part) >= count) continue;
      inputs[flow_.owner(part)].push_back(data_[part].writer);
      own_parts.push_back(part);
    }
    std::vector<long> local_parts;
    std::vector<std::vector<Op>> inserted(count);
    for (long rank = 0; rank < count; ++rank) {
      local_parts.push_back(std::ssize(inputs[rank]));
      flow_.tasks_of(step, rank, indices_);
      const long others = flow_.size(step) - std::ssize(indices_);
      ranks_.skip(rank, others, others * parts.size());
      for (std::size_t i = 0; i < indices_.size(); ++i) {
        inserted[rank].push_back(
            ranks_.insert(rank, parts.size(), i == 0 ? parts.size() - local_parts[rank] : 0));
      }
      if (!indices_.empty()) walks_[rank].step_began = inserted[rank].front();
    }
    const double weight =
        static_cast<double>(job_.run.ranks() - 1) / static_cast<double>(std::max(rounds_, 1L));
    for (long round = 0; round < rounds_; ++round) {
      for (const Handle part : own_parts) {
        const long from = flow_.owner(part);
        const long to = job_.window.partner(from, round, rounds_, on_node);
        inputs[job_.window.receiver(from, to, on_node)].push_back(ranks_.send(
            from, to, flow_.bytes(part), {data_[part].writer, walks_[from].step_began}, 0, weight));
      }
    }
    for (long rank = 0; rank < count; ++rank) {
      const Op all_here = job_.schedule.join(inputs[rank]);
      const Cost copies =
          gathering(rank, parts.size(), local_parts[rank], all_bytes / parts.size());
      flow_.tasks_of(step, rank, indices_);
      for (std::size_t i = 0; i < indices_.size(); ++i) {
        flow_.describe(step, indices_[i], task_);
        after_ = {all_here, inserted[rank][i]};
        run_task(rank, copies, parts.size());
      }
    }
  }

  /// A task copies the parts to its GPU, concatenates them, and copies its own out for sending.
  Cost gathering(long rank, long parts, long local_parts, long part_bytes) const {
    if (!has_gpu(rank)) return {};
    Cost cost = static_cast<double>(parts) *
                job_.costs.on(job_.placement.processor(node_of(rank))).enqueue();
    cost.add(copy(rank, Direction::between_devices, part_bytes),
             static_cast<double>(local_parts - 1));
    cost.add(copy(rank, Direction::to_device, part_bytes),
             static_cast<double>(parts - local_parts));
    if (job_.run.ranks() > 1) cost.add(copy(rank, Direction::to_host, part_bytes));
    return cost;
  }

  Job& job_;
  const scenarios::TaskFlow& flow_;
  long rounds_;
  /// Where steps repeat, a task is taken to wait for its own copies and messages. Otherwise tasks
  /// of many steps are ready at once, which hides the copies and makes the sends queue.
  bool has_backlog_ = flow_.steps().period == 0;
  Ranks ranks_;
  std::vector<Datum> data_;
  std::vector<Walk> walks_;
  bool is_implicit_ = job_.run.variant == scenarios::Variant::implicit_insertion;
  long row_ = flow_.steps().turns;
  /// The handles fetched in this step.
  std::vector<Handle> fetched_;

  // The current task, and scratch space for it.
  scenarios::Task task_;
  std::vector<Op> after_;
  std::vector<Handle> missing_;
  std::vector<Datum*> read_here_;
  std::vector<long> indices_;
  std::vector<Export> exports_;
};

}  // namespace

void lower(Job& job, const scenarios::TaskFlow& flow, long rounds) {
  Lowering lowering(job, flow, rounds);
  for (long step = 0, steps = flow.steps().count; step < steps; ++step) lowering.add_step(step);
}

}  // namespace orrery::model::starpu
