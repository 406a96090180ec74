orrery_require(hwy libhwy-dev GLOBAL)

orrery_library(orrery_nbody
  SOURCES check.cpp energy.cpp initial.cpp sums.cpp
          cpu/kernels.cpp cpu/simd.cpp cpu/thread_team.cpp
  PRIVATE orrery_support hwy::hwy Threads::Threads)

if(ORRERY_WITH_OPENMP_TARGET)
  orrery_library(orrery_nbody_openmp)
  orrery_openmp_sources(orrery_nbody_openmp openmp/kernels.cpp)
endif()
