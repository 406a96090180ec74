#include "real/mpp/proxy/runtime.hpp"

#include <cstdlib>

#include "real/machine.hpp"
#include "real/mpi/node.hpp"
#include "real/mpp/proxy/interpreter.hpp"
#include "real/mpp/proxy/proxy.hpp"
#include "scenarios/names.hpp"
#include "support/error.hpp"

namespace orrery::real::mpp {
namespace {

std::unique_ptr<Handlers> chosen_handlers() {
  constexpr const char* variable = "ORRERY_PROXY_EXECUTOR";
  constexpr auto executors = scenarios::name_list("pools", "single_threaded");
  const char* asked = std::getenv(variable);
  const bool single_threaded =
      this_machine().simulated() ||
      (asked != nullptr && scenarios::index_of_name(variable, asked, executors) == 1);
  return single_threaded ? make_inline_handlers() : make_handler_pools(this_machine().clock());
}

Event lead(Head& head, const Request& request) {
  co_await head.connect();
  co_await interpret(head, request);
  co_await head.dismiss();
}

/// A measurement must not claim more nodes than it really ran on.
void require_a_node_each(bool is_head) {
  const mpi::NodeCommunicator node;
  int proxies = is_head ? 0 : 1;
  mpi::check(MPI_Allreduce(MPI_IN_PLACE, &proxies, 1, MPI_INT, MPI_SUM, node.handle()));
  if (proxies > 1 && std::getenv("ORRERY_PROXIES_SHARE_NODES") == nullptr) {
    throw InputError(std::to_string(proxies) +
                     " proxies are on one node; make the launcher start one a node, or for a test "
                     "set ORRERY_PROXIES_SHARE_NODES=1");
  }
}

}  // namespace

std::optional<Result> measure(const Request& request) {
  const scenarios::Run& run = request.run;
  if (run.variant != scenarios::Variant::proxy) {
    throw InputError("this program runs variant=proxy only; `orrery measure` picks the right one");
  }
  mpi::require_ranks(run.nodes + 1);
  const int head_rank = static_cast<int>(run.nodes);
  const bool is_head = mpi::rank_in(MPI_COMM_WORLD) == head_rank;
  if (!this_machine().simulated()) require_a_node_each(is_head);
  Executor executor(this_machine().clock(), chosen_handlers());
  // Only the head knows when the timed steps begin, so the whole run is metered.
  std::optional<CpuMeter> meter;
  if (!this_machine().simulated()) meter.emplace();
  std::optional<Result> result;
  if (is_head) {
    Head head(executor, run, this_machine().clock());
    executor.run(lead(head, request));
    result = std::move(head.result());
  } else {
    serve_head(executor, run, head_rank);
  }
  if (!meter) return result;
  const std::optional<double> lost = mpi::combined(meter->use(), MPI_COMM_WORLD, head_rank);
  if (result) result->lost_cpu_share = lost;
  return result;
}

}  // namespace orrery::real::mpp
