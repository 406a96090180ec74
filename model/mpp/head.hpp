#pragma once

#include "model/schedule/job.hpp"

namespace orrery::model::mpp {

/// A control message on the wire, with its headers.
inline constexpr double control_bytes = 128;

/// A model that has this parameter holds for programs that leave all ordering to OpenMP's `depend`
/// clauses. It counts the hidden helper threads that run their target tasks.
inline constexpr const char* helper_threads_name = "mpp.llvm.helper_threads";

/// LLVM's runtime starts eight, and the first of them only waits.
inline constexpr double default_helper_threads = 7;

/// Whether that parameter can bear on a run: another's program under the upstream plugin.
bool may_run_on_helpers(const scenarios::Run& run);

/// MPP's head and its proxies. Every event starts and ends on the head's one thread, which is what
/// limits scaling. It does the work of all the nodes that a scheduled one stands for.
class Head {
 public:
  explicit Head(Job& job);

  /// Runs a kernel on a device. Ends when the head knows that it has finished.
  Op launch(Worker device, const scenarios::Call& call, After after);

  /// Copies between two devices, in the same way. It stands for `copies`.
  Op copy(Worker from, Worker to, long bytes, After after, double copies = 1);

  /// The host's OpenMP runtime finds a task's inputs ready, on the head's time.
  Op release(After inputs);

  /// A ready task waits for a helper thread, in a step of that many tasks.
  Op wait_for_helper(Worker device, const scenarios::Call& call, long tasks, After inputs);

  /// The upstream plugin is driven by OpenMP tasks, which take a while to notice that all are done.
  Op wait_for_step(After after);

 private:
  struct Proxy {
    Resource poller;
    Resource data_handlers;
  };

  /// The head's work for some messages, after it has polled its way to them.
  Op on_head(double messages, After after, double copies);

  /// Orders, half for each of two nodes, queue for the head's link while its thread goes on.
  Op on_link(long node, long other_node, double messages, Op issued);
  Op order(long node, double messages, Op issued, double copies);
  Op reply(long node, Op done);
  Op handle_data(long node, const Cost& cost, After after);

  Job& job_;
  std::string prefix_;
  long head_node_;
  Cost head_message_, poll_, proxy_message_, data_event_, wake_, release_;
  Resource head_;
  Resource link_;
  std::vector<Proxy> proxies_;
};

}  // namespace orrery::model::mpp
