orrery_require(hwy libhwy-dev GLOBAL)

orrery_library(orrery_nbody
  SOURCES check.cpp energy.cpp initial.cpp sums.cpp
          cpu/kernels.cpp cpu/simd.cpp cpu/thread_team.cpp
  PRIVATE orrery_support hwy::hwy Threads::Threads)
# Highway includes this source again for each instruction set.
set_source_files_properties(cpu/simd.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(ORRERY_WITH_OPENMP_TARGET)
  # These let a device use its reciprocal square root instruction, as the other kernels do.
  set_property(SOURCE openmp/kernels.cpp PROPERTY COMPILE_OPTIONS
    -fapprox-func -freciprocal-math -fassociative-math -fno-signed-zeros -ffp-contract=fast
    -Xarch_device -fdenormal-fp-math=preserve-sign)
  orrery_library(orrery_nbody_openmp)
  orrery_openmp_sources(orrery_nbody_openmp openmp/kernels.cpp)
endif()

if(ORRERY_WITH_HIP)
  if(ORRERY_GPU_BACKEND STREQUAL "nvidia")
    # At this level ptxas keeps the source's order, in which neighbouring instructions share
    # operands. Its own order is slower; see docs/how-it-works/nbody.md.
    set_source_files_properties(gpu/symmetric.hip PROPERTIES COMPILE_OPTIONS -Xptxas=-O1)
  endif()
  orrery_library(orrery_nbody_gpu SOURCES gpu/tuning.cpp PUBLIC orrery_nbody PRIVATE orrery_support)
  orrery_hip_sources(orrery_nbody_gpu
    gpu/energy.hip gpu/kernels.hip gpu/memory.hip gpu/one_sided.hip gpu/symmetric.hip)
endif()

orrery_library(orrery_nbody_program
  SOURCES program/commands.cpp program/simulation.cpp program/snapshot.cpp
  PUBLIC orrery_nbody orrery_support $<TARGET_NAME_IF_EXISTS:orrery_nbody_gpu>)

orrery_require(CLI11 libcli11-dev GLOBAL)
add_executable(orrery-nbody program/main.cpp)
orrery_configure(orrery-nbody)
# Only the command line is read here, and optimising CLI11 takes long.
target_compile_options(orrery-nbody PRIVATE -O0)
target_link_libraries(orrery-nbody PRIVATE orrery_nbody_program CLI11::CLI11)
set_target_properties(orrery-nbody PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS orrery-nbody)
