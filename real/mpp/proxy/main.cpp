#include "real/mpi/world.hpp"
#include "real/mpp/proxy/runtime.hpp"

int main(int argc, char** argv) {
  using namespace orrery::real;
  return mpi::run_mpi_program(argc, argv, MPI_THREAD_FUNNELED, mpp::measure);
}
