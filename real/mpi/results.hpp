#pragma once

#include <functional>

#include "real/workloads/contents.hpp"

namespace orrery::real::mpi {

/// Brings the results to rank 0 one at a time, and checks them there. Every rank calls it, and
/// `own_value` gives the values of the handles that it owns. Returns the answer on rank 0.
std::optional<double> check_results(Contents& contents, const scenarios::Form& form,
                                    const std::function<Bytes(scenarios::Handle)>& own_value);

}  // namespace orrery::real::mpi
