#include "nbody/gpu/memory.hpp"

#include <algorithm>

#include "nbody/gpu/runtime.hpp"

namespace orrery::nbody {
namespace {

class Event {
 public:
  Event() { check_hip(hipEventCreate(&event_), "create a GPU event"); }
  ~Event() { static_cast<void>(hipEventDestroy(event_)); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void record() { check_hip(hipEventRecord(event_, nullptr), "record a GPU event"); }

  double seconds_since(const Event& start) const {
    check_hip(hipEventSynchronize(event_), "wait for the GPU");
    float milliseconds = 0;
    check_hip(hipEventElapsedTime(&milliseconds, start.event_, event_), "time the GPU");
    return milliseconds / 1e3;
  }

 private:
  hipEvent_t event_{};
};

}  // namespace

bool gpu_is_present() {
  int count = 0;
  return hipGetDeviceCount(&count) == hipSuccess && count > 0;
}

std::string gpu_name() {
  int device = 0;
  check_hip(hipGetDevice(&device), "find the current GPU");
  hipDeviceProp_t properties{};
  check_hip(hipGetDeviceProperties(&properties, device), "read the GPU's properties");
  return properties.name;
}

double median_gpu_seconds(int repetitions, const std::function<void()>& queue) {
  Event start;
  Event end;
  std::vector<double> seconds;
  queue();
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    start.record();
    queue();
    end.record();
    seconds.push_back(end.seconds_since(start));
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds.at(seconds.size() / 2);
}

// A destructor cannot report an error, but the next call to the runtime will.
void GpuFree::operator()(void* memory) const { static_cast<void>(hipFree(memory)); }

void* allocate_on_gpu(std::size_t bytes) {
  void* memory = nullptr;
  check_hip(hipMalloc(&memory, std::max<std::size_t>(bytes, 1)), "allocate GPU memory");
  return memory;
}

void copy_with_gpu(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  check_hip(hipMemcpy(to, from, bytes, hipMemcpyDefault), "copy GPU memory");
  // A copy from pageable memory may return before it has arrived.
  check_hip(hipStreamSynchronize(nullptr), "wait for the GPU");
}

}  // namespace orrery::nbody
