#pragma once

#include <map>

#include "real/starpu/session.hpp"
#include "real/workloads/contents.hpp"

namespace orrery::real::starpu {

/// Sets up, warms up and times the session's TaskFlow, and fills this rank's result. Returns the
/// results that this rank owns; none if simulated.
std::map<Handle, Bytes> interpret(Session& session, const Contents& contents);

}  // namespace orrery::real::starpu
