#include "real/mpp/llvm/plugin.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include <fmt/format.h>

#include "real/devices/openmp.hpp"
#include "scenarios/names.hpp"
#include "scenarios/variables.hpp"
#include "support/error.hpp"
#include "support/wording.hpp"

namespace orrery::real::mpp {
namespace {

/// This program links no MPI, so only the plugin can have brought it in.
void require_plugin() {
  if (::dlsym(RTLD_DEFAULT, "MPI_Init_thread") != nullptr) return;
  throw InputError(
      "the libomptarget that orrery-llvm loads has no MPI plugin, so the proxies would stand idle; "
      "configure Orrery with -DORRERY_CLANG set to the clang++ that was built with the plugin, and "
      "keep other LLVMs out of LD_LIBRARY_PATH");
}

}  // namespace

long devices_a_node(const scenarios::Run& run) {
  const char* proxy_devices = std::getenv(scenarios::proxy_devices_variable);
  if (proxy_devices != nullptr) require_plugin();
  const long available = openmp_device_count(run.device);
  if (available < run.nodes * run.workers_per_node) {
    throw InputError(fmt::format(
        "variant llvm needs {} OpenMP devices of kind {}, and there are {}; ask for fewer, or "
        "build Orrery with -DORRERY_OPENMP_TARGET=host for device=cpu or a GPU's name for gpu",
        run.nodes * run.workers_per_node, name_of(run.device), available));
  }
  const long expected = proxy_devices == nullptr ? 0 : std::atol(proxy_devices);
  if (available % run.nodes != 0 || (expected > 0 && available != expected * run.nodes)) {
    throw InputError(fmt::format(
        "the head sees {} OpenMP devices, which is not {} on each of {}; let every proxy "
        "see all the GPUs of its node, and the head none",
        available, expected > 0 ? std::to_string(expected) : "as many",
        counted(run.nodes, "node")));
  }
  return available / run.nodes;
}

}  // namespace orrery::real::mpp
