#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

// The few GPU runtime calls that code built without a GPU compiler needs. They all use the current
// GPU and its default stream.

namespace orrery::nbody {

/// False also where there is no driver.
bool gpu_is_present();
std::string gpu_name();

/// The median time of `repetitions` runs of the work that `queue` puts on the default stream, after
/// one more that is not timed.
double median_gpu_seconds(int repetitions, const std::function<void()>& queue);

struct GpuFree {
  void operator()(void* memory) const;
};
void* allocate_on_gpu(std::size_t bytes);

/// Copies between any two kinds of memory, after the queued work.
void copy_with_gpu(void* to, const void* from, std::size_t bytes);

template <class T>
class GpuArray {
 public:
  explicit GpuArray(std::size_t size)
      : size_(size), memory_(static_cast<T*>(allocate_on_gpu(size * sizeof(T)))) {}
  explicit GpuArray(std::span<const T> values) : GpuArray(values.size()) {
    copy_with_gpu(data(), values.data(), size_ * sizeof(T));
  }

  T* data() const { return memory_.get(); }

  std::vector<T> fetched() const {
    std::vector<T> values(size_);
    copy_with_gpu(values.data(), data(), size_ * sizeof(T));
    return values;
  }

 private:
  std::size_t size_;
  std::unique_ptr<T, GpuFree> memory_;
};

}  // namespace orrery::nbody
