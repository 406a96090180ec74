#include "real/record/gpu/runtime.hpp"

#include <stdexcept>

namespace orrery::recorder {

std::atomic<GpuRuntime*> gpu_runtime = nullptr;

void GpuFunction::fail(int error) const {
  throw std::runtime_error(
      std::string(name_) +
      (function_ == nullptr ? " is missing" : " failed with error " + std::to_string(error)));
}

int GpuRuntime::current_gpu() const {
  int gpu = 0;
  queries_.current_gpu(&gpu);
  return gpu;
}

recording::Gpu GpuRuntime::describe(int gpu) const {
  const auto text_from = [&](const GpuFunction& query) {
    std::array<char, 256> text{};
    query(text.data(), static_cast<int>(text.size()) - 1, gpu);
    return std::string(text.data());
  };
  return {text_from(queries_.gpu_name), text_from(queries_.gpu_address)};
}

bool GpuRuntime::is_nonblocking(Word stream) const {
  unsigned flags = 0;
  queries_.stream_flags(stream, &flags);
  return (flags & 1) != 0;
}

bool GpuRuntime::is_capturing(Word stream) const {
  int status = 0;
  return stream != 0 && queries_.capture_status.status(stream, &status) == 0 && status != 0;
}

const char* name_of(recording::Work kind) {
  constexpr std::array names{"kernel",           "communication",    "fill",
                             "copy to the GPU",  "copy to the host", "copy within the GPU",
                             "copy between GPUs"};
  return names.at(static_cast<std::size_t>(kind));
}

bool is_communication(std::string_view kernel) {
  // A mangled name starts with its length.
  const std::size_t start = kernel.find_first_not_of("_ZL0123456789");
  return start != std::string_view::npos &&
         (kernel.substr(start).starts_with("nccl") || kernel.substr(start).starts_with("rccl"));
}

}  // namespace orrery::recorder
