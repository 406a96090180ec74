include(OrreryStarpu)

set(ORRERY_STARPU auto CACHE STRING "The StarPU program: ON, OFF, or auto where StarPU is found")
set(ORRERY_STARPU_PREFIX "" CACHE PATH "A StarPU from scripts/build-starpu; empty for the system's")

# The emulator compiles these again, against StarPU's SimGrid build.
set(sources codelet.cpp interpreter.cpp library.cpp session.cpp workers.cpp)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(ORRERY_STARPU_SOURCES ${sources} CACHE INTERNAL "")

if(ORRERY_STARPU AND ORRERY_WITH_MPI)
  orrery_find_starpu(orrery_starpu "${ORRERY_STARPU_PREFIX}")
endif()

if(TARGET orrery_starpu)
  orrery_program(orrery-starpu SOURCES main.cpp ${ORRERY_STARPU_SOURCES}
                 LINK orrery_starpu orrery_real_mpi orrery_real_machine)
elseif(ORRERY_STARPU AND (ORRERY_STARPU_PREFIX OR NOT ORRERY_STARPU STREQUAL "auto"))
  message(FATAL_ERROR "StarPU or MPI is missing: install libstarpu-dev, libopenmpi-dev and pkgconf")
endif()
