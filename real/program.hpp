#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "real/device.hpp"
#include "scenarios/result.hpp"

namespace orrery::real {

using scenarios::Request;
using scenarios::Result;

/// Measures one request. Every process calls it, and exactly one returns the result.
using Measure = std::function<std::optional<Result>(const Request&)>;

/// The body of every program: reads the requests, refuses what only the models can do, measures
/// each in turn and prints its result at once. On an exception it prints why, and returns 2 for
/// bad input or else 1. The requests of one launch have the same runtime, variant under MPP, api,
/// nodes, ranks_per_node and head, and outside MPI the same device and workers_per_node.
int run_program(int argc, char** argv, const Measure& measure);

/// Prints why the program fails, for `orrery` to read, and returns the exit code. Use it for a
/// failure that cannot wait until the stack has unwound, because other ranks are waiting.
int report_failure(const std::exception& error);

/// Fills the result's hardware, and adds the device's library to its libraries.
void describe_hardware(Result& result, const Device& device);

}  // namespace orrery::real
