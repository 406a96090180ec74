#include "real/starpu/library.hpp"

#include <algorithm>
#include <climits>

#include "support/error.hpp"

namespace orrery::real::starpu {

Version linked_version() {
  Version version;
  starpu_get_version(&version.major, &version.minor, &version.release);
  return version;
}

Data::Data(long bytes) {
  if (bytes > INT_MAX) {
    throw InputError("a buffer of " + std::to_string(bytes) +
                     " bytes is past StarPU-MPI's limit of 2 GiB; choose a smaller run");
  }
  constexpr int no_home_node = -1;
  starpu_data_handle_t handle = nullptr;
  starpu_vector_data_register(&handle, no_home_node, 0, std::max(bytes, 1L), 1);
  handle_.reset(handle);
}

Data::Data(long bytes, int owner, starpu_mpi_tag_t tag) : Data(bytes) {
  starpu_mpi_data_register(handle(), tag, owner);
}

}  // namespace orrery::real::starpu
