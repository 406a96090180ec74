#pragma once

#include <starpu.h>
#include <starpu_mpi.h>

#include <exception>
#include <memory>
#include <system_error>

#include "real/starpu/version.hpp"

namespace orrery::real::starpu {

/// The version of the loaded library, which need not be the one that was compiled against.
Version linked_version();

/// StarPU returns a negated errno.
inline void check(int code, const char* call) {
  if (code < 0) throw std::system_error(-code, std::generic_category(), call);
}

/// Bytes that StarPU allocates wherever they are needed. Unregistered with the object.
class Data {
 public:
  Data() = default;

  /// A worker's scratch space.
  explicit Data(long bytes);

  /// Data that one rank owns, and that the others know by its tag.
  Data(long bytes, int owner, starpu_mpi_tag_t tag);

  starpu_data_handle_t handle() const { return handle_.get(); }

 private:
  struct Unregister {
    void operator()(starpu_data_handle_t handle) const {
      // After a failure its tasks may never run, and the job is about to be ended.
      if (std::uncaught_exceptions() == 0) starpu_data_unregister_no_coherency(handle);
    }
  };

  std::unique_ptr<std::remove_pointer_t<starpu_data_handle_t>, Unregister> handle_;
};

/// The address of one of a codelet's buffers, in the memory of the worker that runs it.
inline std::byte* address_of(void* buffer) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::byte*>(STARPU_VECTOR_GET_PTR(buffer));
}

}  // namespace orrery::real::starpu
