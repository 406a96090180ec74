#include "real/mpp/llvm/interpreter.hpp"
#include "real/program.hpp"
#include "support/error.hpp"

// An ordinary OpenMP target program: under the plugin, MPI is the offload runtime's business.
int main(int argc, char** argv) {
  using namespace orrery;
  return real::run_program(argc, argv, [](const real::Request& request) {
    if (request.run.variant != scenarios::Variant::llvm) {
      throw InputError("this program runs variant=llvm only; `orrery measure` picks the right one");
    }
    return real::mpp::offload(request);
  });
}
