#include "real/record/gpu/log.hpp"

#include "real/record/call_sites.hpp"

namespace orrery::recorder {

std::int32_t GpuLog::gpu(int index) {
  if (!gpus_.contains(index)) gpus_[index] = writer_.add_gpu(gpu_runtime.load()->describe(index));
  return gpus_[index];
}

std::int32_t GpuLog::stream(Word handle) {
  using recording::StreamKind;
  const GpuRuntime& runtime = *gpu_runtime;
  // Default streams get keys that no handle has: small numbers, and addresses in a thread's data.
  static thread_local std::array<char, 256> own_keys;
  const bool is_default = handle < per_thread_stream;
  const Word key = is_default ? runtime.current_gpu()
                   : handle == per_thread_stream
                       ? reinterpret_cast<Word>(&own_keys.at(runtime.current_gpu()))
                       : handle;
  if (const auto known = streams_.find(key); known != streams_.end()) return known->second;
  const bool is_nonblocking = handle > per_thread_stream && runtime.is_nonblocking(handle);
  return streams_[key] = writer_.add_stream(
             {gpu(runtime.current_gpu()), is_default       ? StreamKind::is_default
                                          : is_nonblocking ? StreamKind::nonblocking
                                                           : StreamKind::blocking});
}

std::int32_t GpuLog::event(Word handle) {
  return events_.try_emplace(handle, events_.size()).first->second;
}

void GpuLog::collect(bool is_last) {
  GpuRuntime* runtime = gpu_runtime;
  if (runtime == nullptr) return;
  runtime->collect(is_last, [&](const NamedWork& named) {
    recording::GpuWork work = named.work;
    if (work.start_nanoseconds < start_nanoseconds_) return;
    const auto [site, is_new] = sites_.try_emplace(named.name);
    if (is_new)
      site->second =
          writer_.add_site({std::hash<std::string_view>()(named.name), readable(named.name)});
    work.site = site->second;
    writer_.add_work(work);
  });
}

}  // namespace orrery::recorder
