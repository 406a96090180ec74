#pragma once

#include <memory>
#include <string_view>

#include "real/device.hpp"

namespace orrery::real {

/// One application's functions on one device, with whatever they keep between calls.
class Kernels {
 public:
  virtual ~Kernels() = default;

  /// In the device's compute queue. On a CPU, several threads call it at once unless the
  /// application's main kernel is threaded.
  virtual void run(const Launch& launch) = 0;

  /// Throws WrongAnswer if a finished call went wrong, where `run` could not tell.
  virtual void check() {}
};

/// What kernels are opened on. It outlives them.
struct KernelContext {
  Device& device;
  /// Of a CPU.
  long threads = 1;
  /// The compute queue's hipStream_t, with its GPU selected.
  void* stream = nullptr;
  /// Of an OpenMP device.
  int number = 0;
};

using OpenKernels = std::unique_ptr<Kernels>(const KernelContext&);

/// In a kernel table, for all described applications. None can have this name.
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

/// For an application that is not built in.
void add_cpu_kernels(KernelEntry entry);

/// Null for an application that computes nothing. Throws InputError if the table, which is for
/// `where`, lacks one that does.
std::unique_ptr<Kernels> open_kernels(std::span<const KernelEntry> table, std::string_view where,
                                      const scenarios::Run& run, const KernelContext& context);

}  // namespace orrery::real
