#include "tests/real/hip_stand_in/rccl.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct ncclComm {
  int ranks;
  int rank;
};

namespace {

template <class Value>
int answer(Value* place, Value value) {
  *place = value;
  return 0;
}

}  // namespace

extern "C" {

int ncclGetVersion(int* version) { return answer(version, 22105); }
int ncclCommCount(ncclComm* all, int* ranks) { return answer(ranks, all->ranks); }
int ncclCommUserRank(ncclComm* all, int* rank) { return answer(rank, all->rank); }

int ncclCommInitRank(ncclComm** made, int ranks, ncclUniqueId, int rank) {
  return answer(made, new ncclComm{ranks, rank});
}
// All must give the same colour, and the keys must be the new ranks.
int ncclCommSplit(ncclComm* parent, int, int key, ncclComm** made, void*) {
  return answer(made, new ncclComm{parent->ranks, key});
}

int ncclGroupStart() { return 0; }
int ncclGroupEnd() { return 0; }
int ncclAllReduce(const void*, void*, std::size_t, int, int, ncclComm*, void*) { return 0; }
int ncclSend(const void*, std::size_t, int, int, ncclComm*, void*) { return 0; }
int ncclRecv(void*, std::size_t, int, int, ncclComm*, void*) { return 0; }
}
// NOLINTEND(readability-identifier-naming)
