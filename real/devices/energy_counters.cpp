#include "real/devices/energy_counters.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <initializer_list>

#include <fmt/format.h>

namespace orrery::real {
namespace {

/// A GPU vendor's management library, whose functions all return 0 for success. It is never
/// unloaded, since it may have started threads.
class ManagementLibrary {
 public:
  explicit ManagementLibrary(std::initializer_list<const char*> files) {
    for (const char* file : files) {
      if (handle_ == nullptr) handle_ = ::dlopen(file, RTLD_NOW | RTLD_LOCAL);
    }
  }

  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    void* const function = handle_ == nullptr ? nullptr : ::dlsym(handle_, name);
    return function != nullptr &&
           reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

 private:
  void* handle_ = nullptr;
};

std::optional<double> from_nvml(const std::string& pci_address) {
  static const ManagementLibrary nvml({"libnvidia-ml.so.1"});
  static const bool started = nvml.call("nvmlInit_v2");
  void* device = nullptr;
  unsigned long long millijoules = 0;
  if (!started || !nvml.call("nvmlDeviceGetHandleByPciBusId_v2", pci_address.c_str(), &device) ||
      !nvml.call("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules))
    return std::nullopt;
  return 1e-3 * static_cast<double>(millijoules);
}

std::optional<double> from_rocm_smi(const std::string& pci_address) {
  static const ManagementLibrary smi({"librocm_smi64.so", "librocm_smi64.so.1",
                                      "librocm_smi64.so.7", "librocm_smi64.so.6",
                                      "librocm_smi64.so.5"});
  static const bool started = smi.call("rsmi_init", std::uint64_t{0});
  std::uint32_t devices = 0;
  if (!started || !smi.call("rsmi_num_monitor_devices", &devices)) return std::nullopt;
  for (std::uint32_t device = 0; device < devices; ++device) {
    std::uint64_t id = 0;
    if (!smi.call("rsmi_dev_pci_id_get", device, &id) ||
        pci_address != fmt::format("{:04x}:{:02x}:{:02x}.{}", id >> 32, (id >> 8) & 0xff,
                                   (id >> 3) & 0x1f, id & 7))
      continue;
    std::uint64_t count = 0;
    float microjoules_a_count = 0;
    std::uint64_t time_stamp = 0;
    if (smi.call("rsmi_dev_energy_count_get", device, &count, &microjoules_a_count, &time_stamp))
      return 1e-6 * microjoules_a_count * static_cast<double>(count);
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> energy_counter_joules(const std::string& pci_address) {
  const std::optional<double> joules = from_nvml(pci_address);
  return joules ? joules : from_rocm_smi(pci_address);
}

}  // namespace orrery::real
