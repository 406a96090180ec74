#include <algorithm>

#include <fmt/format.h>

#include "calibrate/import/log.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {
namespace {

/// A profiler's tables of API calls, copies and domains have the same columns as its table of
/// kernels, and that table also lists the GPU runtime's own kernels.
bool is_the_programs_kernel(const KernelTime& row) {
  const std::string& name = row.name;
  if (name.starts_with("__amd_rocclr_") || name.starts_with("[CUDA ")) return false;
  if (name.find_first_of("(<") != std::string::npos) return true;
  const auto starts_a_call = [&](std::string_view prefix) { return name.starts_with(prefix); };
  const bool is_a_domain = name.find('_') != std::string::npos &&
                           name.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
  constexpr std::array totals{"total", "totals", "sum", "all", "grandtotal", ""};
  return !is_a_domain &&
         std::ranges::count(totals, bare_name(name.substr(0, name.find(':')))) == 0 &&
         std::ranges::none_of(std::array{"hip", "__hip", "hsa_", "roctx", "nccl", "cuda"},
                              starts_a_call);
}

/// A first call often includes loading the code, and one slow call can be most of the total.
double typical_seconds(Log& log, const KernelTime& kernel) {
  constexpr double spike_ratio = 2;
  double seconds =
      kernel.median_seconds > 0 ? kernel.median_seconds : kernel.total_seconds / kernel.calls;
  const double others_seconds =
      (kernel.total_seconds - kernel.longest_seconds) / std::max(kernel.calls - 1, 1.0);
  if (kernel.median_seconds == 0 && others_seconds > 0 &&
      kernel.longest_seconds > spike_ratio * others_seconds) {
    log.remark(
        kernel.line,
        fmt::format("left out the longest call, which took {:.3g} times as long as the others",
                    kernel.longest_seconds / others_seconds));
    seconds = others_seconds;
  }
  if (kernel.shortest_seconds > 0 && seconds > spike_ratio * kernel.shortest_seconds) {
    log.remark(kernel.line, fmt::format("the calls differ: the shortest took {:.3g} s, and the "
                                        "time taken is {:.3g} s; profile calls of one size only",
                                        kernel.shortest_seconds, seconds));
  }
  return seconds;
}

}  // namespace

void add_force_kernel(Log& log, const std::vector<KernelTime>& kernels,
                      const std::string& kernel_name) {
  if (kernels.empty()) return;
  const KernelTime* chosen = nullptr;
  for (const KernelTime& kernel : kernels) {
    const bool is_candidate = kernel_name.empty()
                                  ? is_the_programs_kernel(kernel)
                                  : kernel.name.find(kernel_name) != std::string::npos;
    if (is_candidate && (chosen == nullptr || kernel.total_seconds > chosen->total_seconds))
      chosen = &kernel;
  }
  const KernelTime& first = kernels.front();
  if (chosen == nullptr) {
    throw InputError(
        log.file_name(), first.line,
        kernel_name.empty()
            ? fmt::format("'{:.60}' is not a kernel of the program; import the file that ends in "
                          "kernel_stats.csv, or give --kernel-name",
                          first.name)
            : fmt::format("no kernel's name contains '{}'; give --kernel-name a part of one, such "
                          "as '{:.60}'",
                          kernel_name, first.name));
  }
  for (const KernelTime& kernel : kernels) {
    if (kernel.name == chosen->name) {
      log.add({kernel.line,
               {{"workload", "force_kernel"}, {"device", "gpu"}},
               typical_seconds(log, kernel)});
    } else {
      log.skip(kernel.line,
               fmt::format("'{:.60}' is taken as the force kernel; --kernel-name picks another",
                           chosen->name));
    }
  }
}

}  // namespace orrery::calibrate
