#pragma once

#include <memory>
#include <string_view>

#include "real/device.hpp"

namespace orrery::real {

/// One application's functions on one device, with whatever they keep between calls.
class Kernels {
 public:
  virtual ~Kernels() = default;

  /// Runs the call in the device's compute queue. On a CPU, several threads call this at once
  /// unless the application's main kernel is threaded.
  virtual void run(const Launch& launch) = 0;

  /// Throws WrongAnswer if a finished call went wrong, where `run` could not tell.
  virtual void check() {}
};

/// The device that kernels are opened on, which outlives them.
struct KernelContext {
  Device& device;
  /// The number of threads, on a CPU.
  long threads = 1;
  /// The compute queue's hipStream_t, with its GPU selected.
  void* stream = nullptr;
  /// The device number, under OpenMP.
  int number = 0;
};

using OpenKernels = std::unique_ptr<Kernels>(const KernelContext&);

/// In a kernel table, this name matches all described applications. None can really have it.
inline constexpr std::string_view any_described = "*";

/// A row of a kernel table.
struct KernelEntry {
  std::string_view application;
  OpenKernels* open;
};

// The tables are in cpu_table.cpp and gpu_table.cpp.

std::span<const KernelEntry> cpu_table();
std::span<const KernelEntry> hip_table();
std::span<const KernelEntry> openmp_table();

/// Registers the kernels of an application that is not built in.
void add_cpu_kernels(KernelEntry entry);

/// Returns null for an application without kernels. Throws InputError if it has kernels that the
/// table lacks; `where` names the table's devices in that message.
std::unique_ptr<Kernels> open_kernels(std::span<const KernelEntry> table, std::string_view where,
                                      const scenarios::Run& run, const KernelContext& context);

}  // namespace orrery::real
