#pragma once

#include <memory>

#include "real/device.hpp"

namespace orrery::real {

std::unique_ptr<Device> make_cpu_device(const scenarios::Run& run, long threads);

}  // namespace orrery::real
