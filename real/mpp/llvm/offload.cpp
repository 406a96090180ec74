#include "real/mpp/llvm/offload.hpp"

#include <algorithm>
#include <barrier>
#include <numeric>
#include <thread>

#include "real/cpu_meter.hpp"
#include "real/devices/openmp.hpp"
#include "real/mpp/llvm/plugin.hpp"
#include "real/program.hpp"

namespace orrery::real::mpp {

Offload::Offload(const scenarios::Request& request) : request_(request) {
  const scenarios::Run& run = request.run;
  devices_a_node_ = devices_a_node(run);
  device_tasks_.resize(run.nodes * run.workers_per_node);
  for (long device = 0; device < run.nodes * run.workers_per_node; ++device) {
    devices_.push_back(make_openmp_device(run, number_of(device)));
    traces_.emplace_back(this_machine().clock(), device / run.workers_per_node,
                         device % run.workers_per_node);
  }
}

long Offload::number_of(long device) const {
  const long used_a_node = request_.run.workers_per_node;
  return device / used_a_node * devices_a_node_ + device % used_a_node;
}

void Offload::copy(long to_device, std::byte* to, long from_device, const std::byte* from,
                   long bytes) {
  traces_[to_device].span("copy", [&] {
    copy_between_openmp_devices(to, number_of(to_device), from, number_of(from_device), bytes);
  });
  const long used_a_node = request_.run.workers_per_node;
  if (to_device / used_a_node == from_device / used_a_node) return;
  messages_ += scenarios::fragments(bytes);
  message_bytes_ += bytes;
}

void Offload::run_task(long device, const std::function<void()>& work) {
  traces_[device].span("compute", work);
  ++device_tasks_[device];
}

void Offload::run_steps(long steps, bool lockstep, const Step& step) {
  std::barrier end_of_step(count());
  std::vector<std::exception_ptr> failures(count());
  std::atomic<bool> failed = false;
  const auto drive = [&](long device) {
    try {
      for (long index = 0; index < steps && !failed; ++index) {
        step(index, device);
        if (lockstep) end_of_step.arrive_and_wait();
      }
    } catch (...) {
      failures[device] = std::current_exception();
      failed = true;
    }
    end_of_step.arrive_and_drop();
  };
  {
    std::vector<std::jthread> threads;
    for (long device = 1; device < count(); ++device) threads.emplace_back(drive, device);
    drive(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

scenarios::Result Offload::time_steps(long steps, bool lockstep, const Step& step) {
  const Clock& clock = this_machine().clock();
  messages_ = message_bytes_ = 0;
  std::ranges::fill(device_tasks_, 0);
  const CpuMeter meter;
  const double start_seconds = clock.seconds();
  for (Trace& trace : traces_) {
    if (request_.trace) trace.start(start_seconds);
  }
  run_steps(steps, lockstep, step);
  scenarios::Result result{.seconds = clock.seconds() - start_seconds,
                           .setup_seconds = start_seconds - created_seconds_,
                           .counts = {std::reduce(device_tasks_.begin(), device_tasks_.end()),
                                      messages_, message_bytes_},
                           .worker_tasks = device_tasks_,
                           .lost_cpu_share = lost_cpu_share({{meter.use()}})};
  for (const auto& device : devices_) device->check_tasks();
  for (const Trace& trace : traces_) {
    result.spans.insert(result.spans.end(), trace.spans().begin(), trace.spans().end());
  }
  describe_hardware(result, *devices_.front());
  return result;
}

}  // namespace orrery::real::mpp
