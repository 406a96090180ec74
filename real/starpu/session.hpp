#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "real/cpu_meter.hpp"
#include "real/machine.hpp"
#include "real/starpu/library.hpp"
#include "scenarios/forms/task_flow.hpp"
#include "scenarios/result.hpp"

namespace orrery::real::starpu {

/// StarPU and StarPU-MPI, started for one request. No other MPI call may be made meanwhile.
class Session {
 public:
  /// `crowded` means that the node has fewer cores than threads that poll.
  Session(const scenarios::Request& request, bool crowded);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  const scenarios::Request& request() const { return request_; }
  int rank() const { return rank_; }
  bool inserts_everything() const {
    return request_.run.variant == scenarios::Variant::implicit_insertion;
  }

  /// For a codelet's function: calls `work` with the calling worker's device. An exception is
  /// reported and ends the process, since it cannot pass through StarPU.
  template <class Work>
  void on_worker(Work&& work) noexcept {
    try {
      const int worker = starpu_worker_get_id();
      ++result.worker_tasks[worker];
      work(*devices_[worker]);
    } catch (const std::exception& error) {
      fail(error);
    }
  }

  /// Under implicit insertion every rank calls this for every task, and StarPU sends what `owner`
  /// needs. Under explicit insertion only the owner calls it, after send() and receive(). The
  /// buffers are in the order that TaskArguments describes.
  void insert(int owner, const scenarios::Task& task, long gathered_parts,
              std::span<starpu_data_descr> buffers);

  void send(const Data& data, int to_rank) const;
  void receive(const Data& data);

  /// Waits until this rank's tasks and messages have ended.
  static void wait();

  /// Ends the set-up, and times `insert_steps` from a barrier until wait() returns.
  void time(const std::function<void()>& insert_steps);

  scenarios::Result result;
  /// The process's use of its cores during the timed steps.
  CpuUse cpu_use;

  /// Hooks by which a simulation charges for overheads. They are called for each inserted task,
  /// with its inputs and whether this rank runs it, and for each send and receive.
  std::function<void(long inputs, bool own)> on_insertion;
  std::function<void()> on_request;

 private:
  [[noreturn]] static void fail(const std::exception& error);
  static void record_span(void* session);

  void make_codelet();
  void note_implicit_transfers(int owner, std::span<const starpu_data_descr> buffers);
  void count_message(starpu_data_handle_t handle);
  void on_each_worker(const std::function<void(std::unique_ptr<Device>&)>& work);

  const scenarios::Request& request_;
  double created_seconds_ = this_machine().clock().seconds();
  int rank_ = 0;
  int yield_hook_ = -1;
  Devices devices_;
  starpu_perfmodel model_{};
  starpu_codelet codelet_{};
  int highest_priority_ = 0;
  bool tracing_ = false;
  double trace_origin_microseconds_ = 0;
  std::mutex spans_mutex_;
};

}  // namespace orrery::real::starpu
