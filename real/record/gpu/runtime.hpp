#pragma once

#include <atomic>
#include <functional>

#include "real/record/mpi_library.hpp"
#include "scenarios/recording/format.hpp"

// The recorder includes no header of a GPU's maker, and links to none of its libraries.

namespace orrery::recorder {

/// A function of a GPU library that the program has loaded. All of them return 0 for success.
class GpuFunction {
 public:
  explicit GpuFunction(const char* name, void* function) : name_(name), function_(function) {}
  explicit GpuFunction(const char* name) : GpuFunction(name, loaded_function(name)) {}

  explicit operator bool() const { return function_ != nullptr; }

  template <class... Values>
  int status(Values... values) const {
    return function_ == nullptr ? -1 : reinterpret_cast<int (*)(Values...)>(function_)(values...);
  }

  template <class... Values>
  void operator()(Values... values) const {
    if (const int error = status(values...); error != 0) fail(error);
  }

 private:
  [[noreturn]] void fail(int error) const;

  const char* name_;
  void* function_;
};

/// Work whose site is not known yet. The name lasts as long as the process.
struct NamedWork {
  recording::GpuWork work;
  const char* name;
};

/// CUDA or HIP. Call it only while holding the recorder's mutex.
class GpuRuntime {
 public:
  /// Those of its functions that have the same arguments in both.
  struct Queries {
    GpuFunction current_gpu, gpu_name, gpu_address, stream_flags, capture_status;
  };

  explicit GpuRuntime(const Queries& queries) : queries_(queries) {}
  virtual ~GpuRuntime() = default;

  int current_gpu() const;
  recording::Gpu describe(int gpu) const;
  bool is_nonblocking(Word stream) const;
  /// Whether what is launched in the stream only becomes part of a graph.
  bool is_capturing(Word stream) const;

  virtual bool holds(Word address) const = 0;

  /// These go around a call of NCCL. The second returns its GpuCall::launch.
  virtual void before_launch(Word stream) = 0;
  virtual std::int64_t after_launch(Word stream, const NamedWork& launched) = 0;

  /// Hands over the work whose times have become known.
  virtual void collect(bool is_last, const std::function<void(const NamedWork&)>& take) = 0;

 private:
  Queries queries_;
};

/// The one that the program uses, or null. It is never destroyed.
extern std::atomic<GpuRuntime*> gpu_runtime;

/// Makes HIP the `gpu_runtime`, if the program has loaded it and uses no other.
void look_for_hip();

/// Throws if the program has used CUDA without the recorder seeing it.
void require_cuda_traced();

/// The name under which a fill or a copy is shown.
const char* name_of(recording::Work kind);

/// Whether a kernel is one of NCCL's or RCCL's.
bool is_communication(std::string_view kernel);

}  // namespace orrery::recorder
