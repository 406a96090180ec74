#include "emulate/ranks/rank_main.hpp"
#include "real/mpi/runtime.hpp"

int main() { return orrery::model::emulate::rank_main(orrery::real::mpi::measure); }
