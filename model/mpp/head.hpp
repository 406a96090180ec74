#pragma once

#include "model/schedule/job.hpp"

namespace orrery::model::mpp {

/// The size of a control message on the wire, including its headers.
inline constexpr double control_bytes = 128;

/// The number of hidden helper threads that run OpenMP target tasks. A model that has this
/// parameter applies to programs that leave all ordering to `depend` clauses.
inline constexpr const char* helper_threads_name = "mpp.llvm.helper_threads";

/// LLVM's runtime starts eight, and the first of them only waits.
inline constexpr double default_helper_threads = 7;

/// Whether that parameter can affect a run: only a third party's program under the upstream plugin.
bool may_run_on_helpers(const scenarios::Run& run);

/// MPP's head and its proxies. Every event starts and ends on the head's single thread, which
/// limits scaling. Its work is scaled by the number of nodes that each scheduled node represents.
class Head {
 public:
  explicit Head(Job& job);

  /// Runs a kernel on a device. Ends when the head knows that it has finished.
  Op launch(Worker device, const scenarios::Call& call, After after);

  /// Copies between two devices, and ends in the same way. It represents `copies` such copies.
  Op copy(Worker from, Worker to, long bytes, After after, double copies = 1);

  /// The host's OpenMP runtime releases a task whose inputs are ready, using the head's thread.
  Op release(After inputs);

  /// A ready task waits for a helper thread, in a step that has `tasks` tasks.
  Op wait_for_helper(Worker device, const scenarios::Call& call, long tasks, After inputs);

  /// The upstream plugin is driven by OpenMP tasks, which take a while to notice that all are done.
  Op wait_for_step(After after);

 private:
  struct Proxy {
    Resource poller;
    Resource data_handlers;
  };

  /// The head's time to poll all nodes and then handle `messages` messages.
  Op on_head(double messages, After after, double copies);

  /// Commands, half to each of two nodes, queue for the head's link while its thread continues.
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
