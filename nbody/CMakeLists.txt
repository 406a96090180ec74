if(ORRERY_WITH_OPENMP_TARGET)
  orrery_library(orrery_nbody_openmp)
  orrery_openmp_sources(orrery_nbody_openmp openmp/kernels.cpp)
endif()
