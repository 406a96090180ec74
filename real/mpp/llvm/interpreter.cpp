#include "real/mpp/llvm/interpreter.hpp"

#include "real/mpp/llvm/offload.hpp"
#include "real/mpp/offsets.hpp"
#include "real/passes.hpp"
#include "real/workloads/contents.hpp"
#include "scenarios/applications/application.hpp"

namespace orrery::real::mpp {
namespace {

using namespace scenarios;

/// Any task may come to any device, so each has room for every handle, and one scratch space.
class Memories {
 public:
  Memories(Offload& devices, const TaskFlow& flow) : offsets_(flow) {
    const std::vector<long> steps = distinct_steps(flow);
    for (const long step : steps) offsets_.hold(flow.gathered(step));
    Task task;
    for (const long step : steps) {
      for (long index = 0, tasks = flow.size(step); index < tasks; ++index) {
        flow.describe(step, index, task);
        for (const auto& [handle, mode] : task.accesses) {
          if (mode == Access::scratch) {
            scratch_bytes_ = std::max(scratch_bytes_, flow.bytes(handle));
          } else {
            offsets_.hold(handle);
          }
        }
      }
    }
    for (long device = 0; device < devices.count(); ++device) {
      data_.emplace_back(devices[device], Memory::device, offsets_.bytes());
      scratch_.emplace_back(devices[device], Memory::device, scratch_bytes_);
    }
  }

  template <class Handles>
  Operand at(long device, Handles handles) const {
    return offsets_.operand(data_[device].data(), handles);
  }
  Operand scratch(long device) const { return {scratch_[device].data(), scratch_bytes_}; }

 private:
  Offsets offsets_;
  long scratch_bytes_ = 0;
  std::vector<Buffer> data_;
  std::vector<Buffer> scratch_;
};

/// Drives one device through one pass. It follows every task, to know where each value is.
class Driver {
 public:
  Driver(Offload& devices, const Memories& memories, std::unique_ptr<TaskFlow> flow, long device)
      : devices_(devices),
        memories_(memories),
        flow_(std::move(flow)),
        device_(device),
        writers_(flow_->handles(), -1),
        fetched_(flow_->handles()) {}

  long holder(Handle handle) const {
    return writers_[handle] < 0 ? flow_->owner(handle) : writers_[handle];
  }

  void run_step(long step) {
    const Range parts = flow_->gathered(step);
    for (long distance = 0; distance < parts.size(); ++distance)
      bring(parts.first + (device_ + distance) % parts.size());
    for (long index = 0, tasks = flow_->size(step); index < tasks; ++index) {
      flow_->describe(step, index, task_);
      const long runner =
          task_.turn ? *task_.turn % devices_.count() : flow_->owner(task_.output());
      if (runner == device_) run_task(parts);
      for (const Access& access : task_.accesses) {
        if (!access.writes()) continue;
        writers_[access.handle] = runner;
        fetched_[access.handle] = false;
      }
    }
  }

 private:
  void bring(Handle handle) {
    const long from = holder(handle);
    if (from == device_ || fetched_[handle]) return;
    fetched_[handle] = true;
    const Operand to = memories_.at(device_, handle);
    devices_.copy(device_, to.data, from, memories_.at(from, handle).data, to.bytes);
  }

  void run_task(Range parts) {
    operands_.clear();
    for (const auto& [handle, mode] : task_.accesses) {
      if (mode == Access::read || mode == Access::update) bring(handle);
      operands_.push_back(mode == Access::scratch ? memories_.scratch(device_)
                                                  : memories_.at(device_, handle));
    }
    if (parts.size() > 0) operands_.push_back(memories_.at(device_, parts));
    const Launch launch{task_.call, operands_};
    devices_.run_task(device_, [&] { devices_[device_].launch({&launch, 1}); });
  }

  Offload& devices_;
  const Memories& memories_;
  std::unique_ptr<TaskFlow> flow_;
  long device_;
  /// By handle: the last device to write it, or -1, and whether this device has copied that value.
  std::vector<long> writers_;
  std::vector<bool> fetched_;
  Task task_;
  std::vector<Operand> operands_;
};

}  // namespace

Result offload(const Request& request) {
  const auto flow_for = [&](Purpose purpose) {
    return request.run.workload->task_flow(instance_of(request, purpose));
  };
  Offload devices(request);
  const std::unique_ptr<TaskFlow> flow = flow_for(Purpose::measure);
  const std::unique_ptr<Contents> contents = contents_of(instance_of(request));
  const Memories memories(devices, *flow);
  std::vector<Driver> drivers;
  const auto prepare = [&](Purpose purpose) {
    for (const Handle handle : contents->initialised()) {
      const long owner = flow->owner(handle);
      store(devices[owner], memories.at(owner, handle).data, contents->initial(handle, purpose));
    }
    drivers.clear();
    for (long device = 0; device < devices.count(); ++device)
      drivers.emplace_back(devices, memories, flow_for(purpose), device);
  };
  const auto run_step = [&](long step, long device) { drivers[device].run_step(step); };
  const Steps steps = flow->steps();
  prepare(Purpose::warm_up);
  devices.run_steps(warm_up_steps(steps), !steps.independent, run_step);
  prepare(Purpose::measure);
  Result result = devices.time_steps(steps.count, !steps.independent, run_step);

  for (const Handle handle : contents->results()) {
    const long holder = drivers.front().holder(handle);
    contents->take(handle, fetch(devices[holder], memories.at(holder, handle)));
  }
  result.answer = contents->check();
  return result;
}

}  // namespace orrery::real::mpp
