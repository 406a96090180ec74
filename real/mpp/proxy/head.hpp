#pragma once

#include <span>
#include <vector>

#include "real/mpp/proxy/messages.hpp"
#include "real/mpp/proxy/protocol.hpp"
#include "scenarios/result.hpp"

namespace orrery::real::mpp {

/// A place in a remote device's memory. Devices are numbered across the job, node by node.
struct Remote {
  long device = 0;
  std::byte* address = nullptr;
};

/// The head rank's side of every event. An event completes when the proxies have done the work, and
/// a proxy's error is thrown from Executor::run.
class Head {
 public:
  /// Every event in progress holds a tag, and MPI promises only 32,768 of them.
  static constexpr long most_events = 16'384;

  Head(Executor& executor, const scenarios::Run& run, const Clock& clock)
      : executor_(executor), clock_(clock), proxies_(run.nodes), per_proxy_(run.workers_per_node) {}

  Executor& executor() const { return executor_; }
  long device_count() const { return proxies_ * per_proxy_; }

  /// Makes every proxy open its devices, and notes the hardware.
  Event connect();
  Event dismiss();

  Event allocate(long device, long bytes, std::byte*& address);
  Event release(Remote memory);
  Event copy_to_device(Remote to, std::span<const std::byte> from);
  Event copy_from_device(std::span<std::byte> to, Remote from);
  Event copy(Remote to, Remote from, long bytes);
  Event launch(long device, real::Call launched, std::vector<Operand> operands);

  /// Also fails if one of the device's tasks went wrong.
  Event synchronize(long device);

  /// The sum of all GPUs' energy counters, as counted_gpu_joules gives it.
  Event count_energy(double& joules);

  /// The result covers what happens between these two calls.
  void start_timing(bool trace);
  void stop_timing();
  scenarios::Result& result() { return result_; }

 private:
  class Call;

  Event take_replies();
  void note_launch(long device, double sent_seconds);
  int proxy_of(long device) const { return static_cast<int>(device / per_proxy_); }

  Executor& executor_;
  const Clock& clock_;
  long proxies_;
  long per_proxy_;
  /// Indexed by tag, counting from first_event_tag.
  std::vector<Call*> calls_;
  std::vector<int> free_tags_;
  long replies_due_ = 0;

  scenarios::Result result_;
  scenarios::Counts counts_;
  std::vector<long> device_tasks_ = std::vector<long>(device_count());
  double created_seconds_ = clock_.seconds();
  double start_seconds_ = 0;
  /// When each device last finished a launch; empty unless tracing.
  std::vector<double> idle_since_seconds_;
};

}  // namespace orrery::real::mpp
