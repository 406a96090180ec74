// Programs for the stand-ins of HIP and RCCL. usage: gpu_program overlap|aware|train|shift
// The last two use no MPI, and take RANK and WORLD_SIZE from the environment.

#include <mpi.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "tests/real/hip_stand_in/rccl.hpp"

// Last, since its macros break the standard headers of GCC 16.
#include <hip/hip_runtime_api.h>

namespace {

constexpr int steps = 10;
constexpr int message_bytes = 1 << 20;
constexpr int float_type = 7;

void check(int status) {
  if (status != 0) std::abort();
}

void launch(const char* name, long milliseconds, hipStream_t stream = nullptr) {
  long cells = 1'000'000 * milliseconds;
  std::array<void*, 1> arguments{&cells};
  check(hipModuleLaunchKernel(reinterpret_cast<hipFunction_t>(const_cast<char*>(name)), 1, 1, 1, 1,
                              1, 1, 0, stream, arguments.data(), nullptr));
}

char* on_gpu(std::size_t bytes) {
  void* data = nullptr;
  check(hipMalloc(&data, bytes));
  return static_cast<char*>(data);
}

void exchange(bool is_aware) {
  int rank = 0;
  check(MPI_Init(nullptr, nullptr));
  check(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
  check(hipSetDevice(rank));
  std::vector<char> on_host(2L * message_bytes);
  char* const device = on_gpu(on_host.size());
  char* const data = is_aware ? device : on_host.data();
  check(hipMemcpy(device, on_host.data(), on_host.size(), hipMemcpyHostToDevice));
  for (int step = 0; step < steps; ++step) {
    if (rank == 0) launch("relax", 40);
    check(MPI_Sendrecv(data, message_bytes, MPI_BYTE, 1 - rank, 0, data + message_bytes,
                       message_bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    check(hipDeviceSynchronize());
  }
  check(MPI_Finalize());
}

int number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? 0 : std::stoi(text);
}

void train(ncclComm* all) {
  hipStream_t sums = nullptr;
  hipEvent_t event = nullptr;
  check(hipStreamCreateWithFlags(&sums, hipStreamNonBlocking));
  check(hipEventCreateWithFlags(&event, 0));
  for (int step = 0; step < steps; ++step) {
    launch("relax_forward", 20);
    for (int bucket = 0; bucket < 3; ++bucket) {
      launch("relax_backward", 10);
      check(hipEventRecord(event, nullptr));
      check(hipStreamWaitEvent(sums, event, 0));
      check(ncclAllReduce(nullptr, nullptr, message_bytes, float_type, 0, all, sums));
    }
    check(hipEventRecord(event, sums));
    check(hipStreamWaitEvent(nullptr, event, 0));
    launch("relax_optimiser", 5);
  }
  while (hipStreamQuery(nullptr) == hipErrorNotReady) continue;
}

/// In a communicator whose ranks are in the opposite order.
void shift(ncclComm* all, int rank, int ranks) {
  const int seat = ranks - 1 - rank;
  ncclComm* reversed = nullptr;
  check(ncclCommSplit(all, 0, seat, &reversed, nullptr));
  for (int step = 0; step < steps; ++step) {
    launch("relax", 10);
    check(ncclGroupStart());
    check(ncclRecv(nullptr, message_bytes, float_type, (seat + ranks - 1) % ranks, reversed,
                   nullptr));
    check(ncclSend(nullptr, message_bytes, float_type, (seat + 1) % ranks, reversed, nullptr));
    check(ncclGroupEnd());
  }
  check(hipStreamSynchronize(nullptr));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "overlap" || mode == "aware") {
    exchange(mode == "aware");
    return 0;
  }
  const int rank = number_in("RANK");
  const int ranks = number_in("WORLD_SIZE");
  ncclComm* all = nullptr;
  check(hipSetDevice(rank));
  check(ncclCommInitRank(&all, ranks, {}, rank));
  mode == "train" ? train(all) : shift(all, rank, ranks);
}
