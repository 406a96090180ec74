#include "model/simulation/engine.hpp"

namespace orrery::model {
namespace {

/// SimGrid's time grows with the number of transfers times the number in flight. This many take it
/// about 20 ms.
constexpr long few_transfers = 1'000;

bool suits_simgrid(const Schedule& schedule, const Network& network) {
  long transfers = 0;
  for (const Schedule::Transfer& transfer : schedule.transfers()) {
    if (transfer.route->kind == Route::inside_node) continue;
    if (++transfers > few_transfers) return false;
    if (transfer.route->kind == Route::between_nodes && !network.is_in_simgrid()) return false;
  }
  return true;
}

}  // namespace

Execution execute(const Schedule& schedule, Network& network, Sharing& sharing) {
  if (sharing == Sharing::automatic)
    sharing = suits_simgrid(schedule, network) ? Sharing::simgrid : Sharing::fair;
  return sharing == Sharing::fair ? execute_with_fair_sharing(schedule)
                                  : execute_on_simgrid(schedule, network);
}

}  // namespace orrery::model
