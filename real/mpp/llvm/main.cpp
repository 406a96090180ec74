#include "real/mpp/llvm/offload.hpp"
#include "real/program.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "support/error.hpp"

// An ordinary OpenMP target program: under the plugin, MPI is the offload runtime's business.
int main(int argc, char** argv) {
  using namespace orrery;
  return real::run_program(argc, argv, [](const real::Request& request) {
    if (request.run.variant != scenarios::Variant::llvm) {
      throw InputError("this program runs variant=llvm only; `orrery measure` picks the right one");
    }
    return request.run.workload == scenarios::applications::nbody()
               ? real::mpp::offload_nbody(request)
               : real::mpp::offload_graphs(request);
  });
}
