#include "real/workloads/kernels.hpp"

#include <algorithm>

#include "scenarios/applications/application.hpp"
#include "scenarios/names.hpp"
#include "support/require.hpp"

namespace orrery::real {

std::unique_ptr<Kernels> open_kernels(std::span<const KernelEntry> table, std::string_view where,
                                      const scenarios::Run& run, const KernelContext& context) {
  const std::string_view name = name_of(run.workload);
  const auto entry = std::ranges::find(table, run.is_described() ? any_described : name,
                                       &KernelEntry::application);
  if (entry != table.end()) return entry->open(context);
  require(run.workload->kernels(run).empty(),
          "this build has no kernels of {} for {}; choose another device or api, or build with the "
          "library that docs/guides/install.md names for them",
          name, where);
  return nullptr;
}

}  // namespace orrery::real
