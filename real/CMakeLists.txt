set(ORRERY_MPI auto CACHE STRING "The programs that need MPI: ON, OFF, or auto where it is found")
if(ORRERY_MPI STREQUAL "auto")
  find_package(MPI QUIET COMPONENTS C GLOBAL)
elseif(ORRERY_MPI)
  orrery_require(MPI libopenmpi-dev COMPONENTS C GLOBAL)
endif()
set(ORRERY_WITH_MPI ${MPI_C_FOUND} CACHE INTERNAL "")
message(STATUS "MPI library: ${MPI_C_LIBRARIES}")

# What every runtime shares. A program adds a library that defines this_machine().
orrery_library(orrery_real
  SOURCES
    binding.cpp cpu_meter.cpp machine.cpp program.cpp
    workloads/collective_contents.cpp workloads/contents_table.cpp workloads/kernels.cpp
    workloads/nbody/bodies.cpp workloads/nbody/contents.cpp workloads/taskgraph/stamp.cpp
  PUBLIC orrery_workloads orrery_nbody)
# Tests link the parts that need no this_machine().
set_target_properties(orrery_real PROPERTIES UNITY_BUILD OFF)

orrery_library(orrery_real_cpu
  SOURCES devices/cpu.cpp workloads/cpu_table.cpp workloads/nbody/cpu.cpp workloads/stand_in/cpu.cpp
          workloads/taskgraph/cpu.cpp
  PUBLIC orrery_real)
set_source_files_properties(workloads/taskgraph/cpu.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
set_source_files_properties(workloads/stand_in/cpu.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")

orrery_library(orrery_real_machine
  SOURCES devices/energy_counters.cpp devices/this_machine.cpp workloads/gpu_table.cpp
  PUBLIC orrery_real_cpu
  PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(orrery_real_machine INTERFACE
  ORRERY_GPU_BACKEND="${ORRERY_GPU_BACKEND}" ORRERY_OPENMP_BACKEND="${ORRERY_OPENMP_BACKEND}")
orrery_hip_sources(orrery_real_machine devices/hip.hip devices/hip_topology.hip
                   workloads/nbody/hip.hip workloads/stand_in/hip.hip workloads/taskgraph/hip.hip)
if(ORRERY_WITH_HIP)
  target_link_libraries(orrery_real_machine PUBLIC orrery_nbody_gpu)
endif()

include(workloads/cholesky/blas.cmake)

# The emulator compiles these again, against SMPI.
set(ORRERY_WORLD_SOURCES mpi/node.cpp mpi/results.cpp mpi/world.cpp)
set(ORRERY_MPI_RUNTIME_SOURCES
  mpi/buffers.cpp mpi/collective.cpp mpi/exchange.cpp mpi/gpu_aware.cpp mpi/interpreter.cpp
  mpi/parcel.cpp mpi/placement.cpp mpi/planned_collective.cpp mpi/runtime.cpp mpi/step_plan.cpp
  mpi/nbody/allgather.cpp mpi/nbody/energy.cpp mpi/nbody/launches.cpp mpi/nbody/nbody.cpp
  mpi/nbody/team.cpp)

set(ORRERY_WORLD_SOURCES ${ORRERY_WORLD_SOURCES} PARENT_SCOPE)
set(ORRERY_MPI_RUNTIME_SOURCES ${ORRERY_MPI_RUNTIME_SOURCES} PARENT_SCOPE)

if(ORRERY_WITH_MPI)
  orrery_library(orrery_real_world SOURCES ${ORRERY_WORLD_SOURCES} PUBLIC orrery_real MPI::MPI_C)
  target_compile_definitions(orrery_real_world PUBLIC MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)

  orrery_library(orrery_real_mpi SOURCES ${ORRERY_MPI_RUNTIME_SOURCES} PUBLIC orrery_real_world)

  orrery_program(orrery-mpi SOURCES mpi/main.cpp mpi/nbody/tune.cpp
                 LINK orrery_real_mpi orrery_real_machine)
  target_compile_definitions(orrery-mpi PRIVATE ORRERY_MPIEXEC="${MPIEXEC_EXECUTABLE}")
endif()

if(ORRERY_WITH_OPENMP_TARGET)
  orrery_openmp_sources(orrery_real_machine devices/openmp.cpp
                        workloads/nbody/openmp.cpp workloads/stand_in/openmp.cpp
                        workloads/taskgraph/openmp.cpp)
  target_link_libraries(orrery_real_machine PUBLIC orrery_nbody_openmp)
endif()

add_subdirectory(mpp)
add_subdirectory(record)
add_subdirectory(starpu)
