// The calls that Orrery, StarPU and hipcc's generated code make.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <thread>
#include <utility>

#include "tests/real/hip_stand_in/node.hpp"

// Last, since its macros break the standard headers of GCC 16.
#include <hip/hip_runtime_api.h>

using namespace orrery::testing::hip_stand_in;

struct ihipStream_t {
  int gpu = 0;
  std::atomic<Time> idle_from{};
  unsigned flags = 0;
};

struct ihipEvent_t {
  std::atomic<Time> reached_at{};
};

namespace {

constexpr std::size_t memory_bytes = std::size_t{1} << 30;

thread_local int current_gpu = 0;
/// As in HIP 7, it stays until it is read. The first is one that another library has left.
thread_local hipError_t last_error = hipErrorInvalidValue;

struct CallConfiguration {
  dim3 blocks;
  dim3 threads;
  size_t shared_bytes = 0;
  hipStream_t stream = nullptr;
};
thread_local CallConfiguration next_call;

hipError_t failed(hipError_t error) { return last_error = error; }

template <class Value>
hipError_t answer(Value* place, std::type_identity_t<Value> value) {
  *place = value;
  return hipSuccess;
}

bool is_gpu(int index) { return index >= 0 && index < gpu_count; }

ihipStream_t& stream_of(hipStream_t stream) {
  static std::array<ihipStream_t, gpu_count> defaults{{{0}, {1}, {2}, {3}}};
  return stream != nullptr ? *stream : defaults[current_gpu];
}

/// When all kernels of each GPU have ended.
std::array<std::atomic<Time>, gpu_count> gpus_idle_from{};

hipError_t launch(const std::string& kernel, void** arguments, hipStream_t handle) {
  ihipStream_t& stream = stream_of(handle);
  if (stream.gpu != current_gpu) return failed(hipErrorInvalidHandle);
  const Time start = std::max(stream.idle_from.load(), std::chrono::steady_clock::now());
  stream.idle_from = start + node().launch(stream.gpu, kernel, arguments);
  gpus_idle_from[stream.gpu] = std::max(gpus_idle_from[stream.gpu].load(), stream.idle_from.load());
  return hipSuccess;
}

hipError_t wait_until(Time time) {
  std::this_thread::sleep_until(time);
  return hipSuccess;
}

hipError_t has_come(Time time) {
  return std::chrono::steady_clock::now() >= time ? hipSuccess : hipErrorNotReady;
}

hipError_t copy(void* to, const void* from, size_t bytes) {
  node().copy(to, from, bytes);
  return hipSuccess;
}

/// Filled before main, and only read afterwards.
std::map<const void*, std::string>& kernel_names() {
  static std::map<const void*, std::string> names;
  return names;
}

}  // namespace

extern "C" {

void** __hipRegisterFatBinary(const void*) {
  static void* module = nullptr;
  return &module;
}
void __hipUnregisterFatBinary(void**) {}
void __hipRegisterFunction(void**, const void* kernel, char*, const char* name) {
  kernel_names()[kernel] = name;
}

hipError_t __hipPushCallConfiguration(dim3 blocks, dim3 threads, size_t bytes, hipStream_t stream) {
  return answer(&next_call, {blocks, threads, bytes, stream});
}
hipError_t __hipPopCallConfiguration(dim3* blocks, dim3* threads, size_t* bytes,
                                     hipStream_t* stream) {
  *blocks = next_call.blocks;
  *threads = next_call.threads;
  *bytes = next_call.shared_bytes;
  return answer(stream, next_call.stream);
}

hipError_t hipLaunchKernel(const void* kernel, dim3, dim3, void** arguments, size_t,
                           hipStream_t handle) {
  return launch(kernel_names().at(kernel), arguments, handle);
}
const char* hipKernelNameRefByPtr(const void* kernel, hipStream_t) {
  return kernel_names().at(kernel).c_str();
}

// A module's kernel is its name.
hipError_t hipModuleLaunchKernel(hipFunction_t kernel, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, unsigned, unsigned, hipStream_t stream, void** arguments,
                                 void**) {
  return launch(reinterpret_cast<const char*>(kernel), arguments, stream);
}
const char* hipKernelNameRef(hipFunction_t kernel) { return reinterpret_cast<const char*>(kernel); }

hipError_t hipInit(unsigned) { return hipSuccess; }
hipError_t hipRuntimeGetVersion(int* version) { return answer(version, 70'000'000); }
hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
const char* hipGetErrorString(hipError_t error) {
  return error == hipErrorPeerAccessAlreadyEnabled ? "peer access is already enabled"
                                                   : "invalid argument";
}

hipError_t hipGetDeviceCount(int* count) { return answer(count, gpu_count); }
hipError_t hipGetDevice(int* gpu) { return answer(gpu, current_gpu); }
hipError_t hipSetDevice(int gpu) {
  return is_gpu(gpu) ? answer(&current_gpu, gpu) : failed(hipErrorInvalidDevice);
}
hipError_t hipSetDeviceFlags(unsigned) { return hipSuccess; }
hipError_t hipDeviceSynchronize() { return wait_until(gpus_idle_from[current_gpu]); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int) {
  *properties = {};
  std::strcpy(properties->name, "HIP stand-in");
  properties->totalGlobalMem = memory_bytes;
  return hipSuccess;
}
hipError_t hipDeviceGetName(char* name, int length, hipDevice_t) {
  return std::snprintf(name, length, "HIP stand-in") < length ? hipSuccess : hipErrorInvalidValue;
}
hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int) {
  return answer(value, attribute == hipDeviceAttributeWarpSize ? 64 : 1);
}
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void*, int, size_t) {
  return answer(blocks, 1);
}
hipError_t hipDeviceGetPCIBusId(char* address, int length, int gpu) {
  return std::snprintf(address, length, "FFFF:0%d:00.0", gpu) < length ? hipSuccess
                                                                       : hipErrorInvalidValue;
}

hipError_t hipDeviceCanAccessPeer(int* can, int gpu, int peer) {
  return answer(can, gpu != peer && setting("STAND_IN_NO_PEERS") != 1);
}
hipError_t hipDeviceEnablePeerAccess(int peer, unsigned) {
  if (peer == current_gpu || setting("STAND_IN_NO_PEERS") == 1)
    return failed(hipErrorInvalidDevice);
  return node().enable_peer(current_gpu, peer) ? hipSuccess
                                               : failed(hipErrorPeerAccessAlreadyEnabled);
}

hipError_t hipMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return answer(free_bytes, *total_bytes = memory_bytes);
}
hipError_t hipMalloc(void** data, size_t bytes) {
  return answer(data, node().allocate(current_gpu, bytes));
}
hipError_t hipHostMalloc(void** data, size_t bytes, unsigned) {
  return answer(data, node().allocate(host, bytes));
}
hipError_t hipFree(void* data) {
  node().release(data);
  return hipSuccess;
}
hipError_t hipHostFree(void* data) { return hipFree(data); }
hipError_t hipHostRegister(void*, size_t, unsigned) { return hipSuccess; }
hipError_t hipHostUnregister(void*) { return hipSuccess; }

hipError_t hipMemsetAsync(void* data, int value, size_t bytes, hipStream_t) {
  std::memset(data, value, bytes);
  return hipSuccess;
}
hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind) {
  return copy(to, from, bytes);
}
hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind, hipStream_t) {
  return copy(to, from, bytes);
}
hipError_t hipMemcpyPeer(void* to, int to_gpu, const void* from, int from_gpu, size_t bytes) {
  node().require_on(to_gpu, to);
  node().require_on(from_gpu, from);
  return copy(to, from, bytes);
}
hipError_t hipMemcpyPeerAsync(void* to, int to_gpu, const void* from, int from_gpu, size_t bytes,
                              hipStream_t) {
  return hipMemcpyPeer(to, to_gpu, from, from_gpu, bytes);
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return answer(stream, new ihipStream_t{current_gpu, {}, flags});
}
hipError_t hipStreamGetFlags(hipStream_t stream, unsigned* flags) {
  return answer(flags, stream->flags);
}
hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus* status) {
  return answer(status, hipStreamCaptureStatusNone);
}
hipError_t hipStreamDestroy(hipStream_t stream) {
  delete stream;
  return hipSuccess;
}
hipError_t hipStreamQuery(hipStream_t stream) { return has_come(stream_of(stream).idle_from); }
hipError_t hipStreamSynchronize(hipStream_t stream) {
  return wait_until(stream_of(stream).idle_from);
}
hipError_t hipStreamWaitEvent(hipStream_t handle, hipEvent_t event, unsigned) {
  ihipStream_t& stream = stream_of(handle);
  stream.idle_from = std::max(stream.idle_from.load(), event->reached_at.load());
  return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) {
  return answer(event, new ihipEvent_t);
}
hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  event->reached_at =
      std::max(stream_of(stream).idle_from.load(), std::chrono::steady_clock::now());
  return hipSuccess;
}
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  if (has_come(std::max(start->reached_at.load(), end->reached_at.load())) != hipSuccess)
    return hipErrorNotReady;
  return answer(milliseconds, std::chrono::duration<float, std::milli>(end->reached_at.load() -
                                                                       start->reached_at.load())
                                  .count());
}
hipError_t hipEventQuery(hipEvent_t event) { return has_come(event->reached_at); }
hipError_t hipEventSynchronize(hipEvent_t event) { return wait_until(event->reached_at); }
}
