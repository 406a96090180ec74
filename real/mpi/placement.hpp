#pragma once

#include "real/program.hpp"

namespace orrery::real::mpi {

/// Throws InputError unless the launcher put ranks_per_node consecutive ranks on this node, since
/// the run table would otherwise misreport the layout. Then binds this rank to its share of the
/// node's cores, near its GPUs if possible, unless the launcher has bound it or there are fewer
/// cores than workers.
void take_place_on_node(const Request& request);

}  // namespace orrery::real::mpi
