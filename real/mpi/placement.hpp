#pragma once

#include "real/program.hpp"

namespace orrery::real::mpi {

/// Throws InputError unless the launcher put ranks_per_node consecutive ranks on this node, since
/// the row would say what was not so. Then gives this rank its share of the node's cores, near its
/// GPUs where it can, unless the launcher has bound it or there are fewer cores than workers.
void take_place_on_node(const Request& request);

}  // namespace orrery::real::mpi
