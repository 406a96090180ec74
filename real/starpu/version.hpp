#pragma once

#include <compare>
#include <string>

#include <fmt/format.h>

#include "support/error.hpp"

namespace orrery::real::starpu {

struct Version {
  int major = 0;
  int minor = 0;
  int release = 0;

  std::string name() const { return fmt::format("StarPU {}.{}.{}", major, minor, release); }
  auto operator<=>(const Version&) const = default;
};

/// StarPU does not measure the bus to a HIP device. Before 1.4.8 it then predicts NaN for every
/// transfer, so the first worker wins every task, and it gives peer copies the wrong GPU numbers.
inline void require_sound_hip_scheduling(Version version, long gpus_a_rank) {
  if (gpus_a_rank == 1 || version >= Version{1, 4, 8}) return;
  throw InputError(fmt::format(
      "{} gives nearly every task to the first of a rank's AMD GPUs; configure Orrery with "
      "-DORRERY_STARPU_PREFIX=$(scripts/build-starpu hip), or another StarPU from 1.4.10 on",
      version.name()));
}

}  // namespace orrery::real::starpu
