// A program with an MPI of neither family, like the stubs that serial builds of solvers link.

#ifdef ORRERY_IS_LIBRARY
extern "C" int MPI_Init(int*, char***) { return 0; }
extern "C" int MPI_Barrier(int communicator) { return communicator + 1; }
#else
#include <cstdio>

extern "C" int MPI_Init(int*, char***);
extern "C" int MPI_Barrier(int communicator);

int main() {
  const int failed = MPI_Init(nullptr, nullptr);
  std::printf("its barrier says %d\n", MPI_Barrier(41));
  return failed;
}
#endif
