#include "real/mpp/proxy/interpreter.hpp"

#include "real/machine.hpp"
#include "real/mpp/offsets.hpp"
#include "real/mpp/proxy/dataflow.hpp"
#include "real/passes.hpp"
#include "real/workloads/contents.hpp"
#include "scenarios/applications/application.hpp"

namespace orrery::real::mpp {
namespace {

using namespace scenarios;

/// A task runs on the device that owns its output. Its inputs are copied there when they are stale.
class Interpreter {
 public:
  Interpreter(Head& head, const Request& request)
      : head_(head),
        request_(request),
        flow_(flow_for(Purpose::measure)),
        contents_(contents_of(instance_of(request))),
        devices_(head.device_count(), DeviceMemory{Offsets(*flow_)}),
        versions_(flow_->handles()),
        events_(head.executor(), Head::most_events) {
    lay_out();
  }

  Event measure() {
    const bool computes = !this_machine().simulated();
    for (long device = 0; device < head_.device_count(); ++device) {
      co_await head_.allocate(device, devices_[device].offsets.bytes(), devices_[device].base);
    }
    const std::unique_ptr<TaskFlow> warm_up_flow = flow_for(Purpose::warm_up);
    co_await load(Purpose::warm_up, computes);
    co_await run_steps(*warm_up_flow, warm_up_steps(flow_->steps()));
    co_await load(Purpose::measure, computes);
    double start_joules = NAN;
    if (computes) co_await head_.count_energy(start_joules);
    head_.start_timing(request_.trace);
    co_await run_steps(*flow_, flow_->steps().count);
    head_.stop_timing();
    if (computes) co_await head_.count_energy(head_.result().gpu_joules);
    head_.result().gpu_joules -= start_joules;
    for (long device = 0; device < head_.device_count(); ++device)
      co_await head_.synchronize(device);
    if (computes) co_await check();
    for (long device = 0; device < head_.device_count(); ++device) {
      const Remote memory{device, devices_[device].base};
      co_await head_.release(memory);
    }
  }

 private:
  /// One device's copy of a handle.
  struct Replica {
    long version = -1;
    Dataflow::Datum datum{};
  };

  /// A device holds its own handles, and those of other devices that it ever reads.
  struct DeviceMemory {
    Offsets offsets;
    std::byte* base = nullptr;
    std::unordered_map<Handle, Replica> replicas{};
  };

  std::unique_ptr<TaskFlow> flow_for(Purpose purpose) const {
    return request_.run.workload->task_flow(instance_of(request_, purpose));
  }

  template <class Handles>
  Operand operand(long device, Handles handles) const {
    return devices_[device].offsets.operand(devices_[device].base, handles);
  }

  Remote remote(long device, Handle handle) const { return {device, operand(device, handle).data}; }

  void lay_out() {
    const std::vector<long> steps = distinct_steps(*flow_);
    for (const long step : steps) {
      for (DeviceMemory& device : devices_) device.offsets.hold(flow_->gathered(step));
    }
    for (const Handle handle : contents_->initialised())
      devices_[flow_->owner(handle)].offsets.hold(handle);
    for (const long step : steps) {
      for (long index = 0, tasks = flow_->size(step); index < tasks; ++index) {
        flow_->describe(step, index, task_);
        DeviceMemory& device = devices_[flow_->owner(task_.output())];
        for (const Access& access : task_.accesses) device.offsets.hold(access.handle);
      }
    }
  }

  Replica& overwrite(long device, Handle handle) {
    Replica& replica = devices_[device].replicas[handle];
    replica.version = ++versions_[handle];
    return replica;
  }

  Event load(Purpose pass, bool computes) {
    for (const Handle handle : contents_->initialised()) {
      const long owner = flow_->owner(handle);
      overwrite(owner, handle);
      if (!computes) continue;
      const Bytes value = contents_->initial(handle, pass);
      co_await head_.copy_to_device(remote(owner, handle), value);
    }
  }

  Event run_steps(const TaskFlow& flow, long steps) {
    for (long step = 0; step < steps; ++step) {
      const Range parts = flow.gathered(step);
      // In each round every device sends once and receives once.
      for (long distance = 0; distance < parts.size(); ++distance) {
        for (long to = 0; to < head_.device_count(); ++to) {
          const Handle part = parts.first + (to + distance) % parts.size();
          if (is_stale(to, part)) co_await submit_copy(to, part);
        }
      }
      for (long index = 0, tasks = flow.size(step); index < tasks; ++index) {
        flow.describe(step, index, task_);
        co_await submit_task(parts);
      }
    }
    co_await events_.finish();
  }

  bool is_stale(long device, Handle handle) {
    return devices_[device].replicas[handle].version != versions_[handle] &&
           flow_->owner(handle) != device;
  }

  Event submit_copy(long device, Handle handle) {
    const long owner = flow_->owner(handle);
    Replica& replica = devices_[device].replicas[handle];
    replica.version = versions_[handle];
    const std::array reads{&devices_[owner].replicas[handle].datum};
    const std::array writes{&replica.datum};
    Event copy = head_.copy(remote(device, handle), remote(owner, handle), flow_->bytes(handle));
    co_await events_.submit(reads, writes, std::move(copy));
  }

  Event submit_task(Range parts) {
    const long device = flow_->owner(task_.output());
    auto& replicas = devices_[device].replicas;
    std::vector<Operand> operands;
    std::vector<Dataflow::Datum*> reads;
    std::vector<Dataflow::Datum*> writes;
    for (const Access& access : task_.accesses) {
      operands.push_back(operand(device, access.handle));
      if (access.writes()) writes.push_back(&overwrite(device, access.handle).datum);
      if (access.mode != Access::read) continue;
      if (is_stale(device, access.handle)) co_await submit_copy(device, access.handle);
      reads.push_back(&replicas[access.handle].datum);
    }
    if (parts.size() > 0) operands.push_back(operand(device, parts));
    for (Handle part = parts.first; part < parts.end; ++part)
      reads.push_back(&replicas[part].datum);
    Event launch = head_.launch(device, task_.call, std::move(operands));
    co_await events_.submit(reads, writes, std::move(launch));
  }

  Event check() {
    for (const Handle handle : contents_->results()) {
      Bytes value(flow_->bytes(handle));
      co_await head_.copy_from_device(value, remote(flow_->owner(handle), handle));
      contents_->take(handle, std::move(value));
    }
    head_.result().answer = contents_->check();
  }

  Head& head_;
  const Request& request_;
  std::unique_ptr<TaskFlow> flow_;
  std::unique_ptr<Contents> contents_;
  std::vector<DeviceMemory> devices_;
  /// How many times each handle has been written.
  std::vector<long> versions_;
  Dataflow events_;
  Task task_;
};

}  // namespace

Event interpret(Head& head, const scenarios::Request& request) {
  Interpreter interpreter(head, request);
  co_await interpreter.measure();
}

}  // namespace orrery::real::mpp
