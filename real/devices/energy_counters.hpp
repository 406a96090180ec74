#pragma once

#include <optional>
#include <string>

namespace orrery::real {

/// The joules that the GPU at a PCI address such as 0000:c1:00.0 has used since its driver started,
/// or nullopt if neither NVML nor ROCm SMI knows. Both libraries are loaded on first use, since
/// they come with the driver and may be missing where Orrery is built.
std::optional<double> energy_counter_joules(const std::string& pci_address);

}  // namespace orrery::real
