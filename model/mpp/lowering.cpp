#include "model/mpp/lowering.hpp"

#include <algorithm>

#include "model/mpp/head.hpp"
#include "model/schedule/versions.hpp"

namespace orrery::model::mpp {
namespace {

using namespace scenarios;

/// Under the proxy variant a task runs on its owner, as dataflow. The upstream program distributes
/// tasks round-robin over all devices, and waits after each step that another depends on.
class Lowering {
 public:
  Lowering(Job& job, const scenarios::TaskFlow& flow, long rounds)
      : job_(job),
        flow_(flow),
        rounds_(rounds),
        head_(job),
        data_(flow.handles()),
        launches_(devices_, {no_op, no_op}) {}

  void add_step(long step) {
    launched_.clear();
    const Range gathered = flow_.gathered(step);
    if (gathered.size() > 0) gather(gathered);
    const auto add = [&](long index) {
      flow_.describe(step, index, task_);
      add_task(gathered.size() > 0, flow_.size(step));
    };
    if (job_.window.is_whole()) {
      for (long index = 0, tasks = flow_.size(step); index < tasks; ++index) add(index);
    } else {
      std::vector<long> indices;
      for (Worker device = 0; device < devices_; ++device) {
        flow_.tasks_of(step, device, indices);
        std::ranges::for_each(indices, add);
      }
    }
    if (in_lockstep_) {
      // The head prepares the next step while the host's tasks are still waking up.
      step_done_ = job_.schedule.join(launched_);
      awake_ = head_.wait_for_step({step_done_});
    }
    job_.end_step();
  }

 private:
  struct Datum : Version {
    /// The device that last wrote it, or -1.
    Worker device = -1;
  };

  /// Every device needs every part, so a few partners of each device represent all.
  void gather(Range parts) {
    const long on_node = job_.placement.workers_a_node();
    const double weight = static_cast<double>(job_.placement.workers() - 1) /
                          static_cast<double>(std::max(rounds_, 1L));
    job_.transport.expect_all_to_all();
    arrivals_.assign(devices_, {});
    std::vector<Handle> own_parts;
    for (Handle part = parts.first; part < parts.end; ++part) {
      if (flow_.owner(part) < devices_) own_parts.push_back(part);
    }
    for (long round = 0; round < rounds_; ++round) {
      for (const Handle part : own_parts) {
        const Worker from = flow_.owner(part);
        const Worker to = job_.window.partner(from, round, rounds_, on_node);
        arrivals_[job_.window.receiver(from, to, on_node)].push_back(
            head_.copy(from, to, flow_.bytes(part), {data_[part].writer, awake_}, weight));
      }
    }
    for (const Handle part : own_parts) arrivals_[flow_.owner(part)].push_back(data_[part].writer);
  }

  void add_task(bool gathers, long tasks_in_step) {
    const Worker device =
        deals_ && task_.turn ? *task_.turn % job_.placement.workers() : flow_.owner(task_.output());
    after_ = {awake_};
    if (gathers) after_.insert(after_.end(), arrivals_[device].begin(), arrivals_[device].end());
    // The upstream program keeps two launches in flight on each device.
    if (upstream_) after_.push_back(launches_[device].front());
    if (upstream_ && task_.inputs() > 0) after_.push_back(release(device, tasks_in_step));
    for (const auto& [handle, mode] : task_.accesses) {
      if (mode == Access::read || mode == Access::update) {
        after_.push_back(bring(handle, device));
      } else if (mode == Access::follow || (mode == Access::write && !upstream_)) {
        after_.push_back(data_[handle].writer);
      }
    }
    const Op done = task_.on_host ? job_.on_host(0, task_.call, after_)
                                  : head_.launch(device, task_.call, after_);
    for (const Access& access : task_.accesses) {
      if (!access.writes()) continue;
      data_[access.handle].overwrite(done);
      data_[access.handle].device = device;
    }
    launches_[device] = {launches_[device].back(), done};
    if (in_lockstep_) launched_.push_back(done);
  }

  /// Returns the operation at which the host's OpenMP runtime starts a task that has inputs.
  Op release(Worker device, long tasks_in_step) {
    const Op released = head_.release({step_done_});
    if (!on_helpers_) return released;
    return head_.wait_for_helper(device, task_.call, tasks_in_step, {released, awake_});
  }

  /// Returns the operation after which the device has the handle's current value.
  Op bring(Handle handle, Worker device) {
    Datum& datum = data_[handle];
    const Worker from = datum.device < 0 ? flow_.owner(handle) : datum.device;
    if (from == device) return datum.writer;
    if (const Op replica = datum.replica_at(device); replica != no_op) return replica;
    const Op copied = head_.copy(from, device, flow_.bytes(handle), {datum.writer, step_done_});
    datum.replicas.emplace_back(device, copied);
    return copied;
  }

  Job& job_;
  const scenarios::TaskFlow& flow_;
  long rounds_;
  bool upstream_ = job_.run.variant == scenarios::Variant::llvm;
  bool deals_ = upstream_ && job_.run.mapping == scenarios::Mapping::even;
  bool on_helpers_ = may_run_on_helpers(job_.run) &&
                     job_.costs.find(helper_threads_name) != nullptr &&
                     flow_.gathered(0).size() == 0;
  bool in_lockstep_ = upstream_ && !flow_.steps().independent;
  long devices_ = job_.window.nodes * job_.placement.workers_a_node();
  Head head_;
  std::vector<Datum> data_;
  /// The last two launches on each device.
  std::vector<std::array<Op, 2>> launches_;
  /// The arrivals of a gather's parts at each device.
  std::vector<std::vector<Op>> arrivals_;
  std::vector<Op> launched_;
  Op step_done_ = no_op;
  Op awake_ = no_op;
  scenarios::Task task_;
  std::vector<Op> after_;
};

}  // namespace

void lower(Job& job, const scenarios::TaskFlow& flow, long rounds) {
  Lowering lowering(job, flow, rounds);
  for (long step = 0, steps = flow.steps().count; step < steps; ++step) lowering.add_step(step);
}

}  // namespace orrery::model::mpp
