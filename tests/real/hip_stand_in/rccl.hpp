#pragma once

#include <array>
#include <cstddef>

// A stand-in for RCCL, with the arguments of its calls. It moves no data, and takes no time.

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

struct ncclUniqueId {
  std::array<char, 128> internal;
};
struct ncclComm;

int ncclCommInitRank(ncclComm** made, int ranks, ncclUniqueId id, int rank);
int ncclCommSplit(ncclComm* parent, int colour, int key, ncclComm** made, void* options);
int ncclGroupStart();
int ncclGroupEnd();
int ncclAllReduce(const void* from, void* to, std::size_t count, int type, int operation,
                  ncclComm* all, void* stream);
int ncclSend(const void* from, std::size_t count, int type, int peer, ncclComm* all, void* stream);
int ncclRecv(void* to, std::size_t count, int type, int peer, ncclComm* all, void* stream);
}
// NOLINTEND(readability-identifier-naming)
