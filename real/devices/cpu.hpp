#pragma once

#include <memory>

#include "real/device.hpp"

namespace orrery::real {

std::unique_ptr<Device> make_cpu_device(long threads);

// The same work on the calling thread, for a runtime that has workers of its own.

void run_on_cpu(const ForceLaunch& forces);
void run_on_cpu(const IntegrateLaunch& integration);

/// Throws WrongAnswer if an input is wrong.
void run_on_cpu(const GraphTask& task);

}  // namespace orrery::real
