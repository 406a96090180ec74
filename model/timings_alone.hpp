#pragma once

#include <set>

#include "model/model.hpp"
#include "model/simulation/simulate.hpp"

// What timings alone can answer, and what not. Each refusal is an InputError that says what would
// answer it.

namespace orrery::model {

/// `subject` completes "timings alone say nothing about".
[[noreturn]] void refuse_for_timings_alone(std::string_view subject);

/// Refuses a model that has only timings alone, and so knows nothing of the machine.
void require_machine(const Model& model, std::string_view subject);

/// The run on that many nodes, with the size that keeps a worker's share of the work.
scenarios::Run grown_with_nodes(const scenarios::Run& run, const scenarios::Argument& size,
                                long nodes);

/// The node counts to ask about by default, given the most that were measured.
std::set<long> doublings_beyond(long nodes);

/// The run on the timed node counts and a few doublings more. A size that only ever grew with the
/// nodes does so here too.
std::vector<scenarios::Run> scaled_as_timed(const Model& model, const scenarios::Run& run);

/// Timings alone answer for other node counts and steps, and for sizes if several were measured.
void check_timings_question(const Model& model, const platforms::Platform& platform,
                            const scenarios::Run& run, const Fidelity& fidelity);

}  // namespace orrery::model
