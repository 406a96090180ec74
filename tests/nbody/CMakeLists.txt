orrery_test(nbody_test
  SOURCES check_test.cpp cpu_test.cpp physics_test.cpp program_test.cpp
  LINK orrery_nbody_program hwy::hwy)
if(ORRERY_TESTS)
  add_dependencies(nbody_test orrery-nbody)
endif()

foreach(lanes 32 64)
  orrery_test(nbody_${lanes}_lanes_test SOURCES emulated_gpu_test.cpp LINK orrery_nbody)
  if(ORRERY_TESTS)
    target_compile_definitions(nbody_${lanes}_lanes_test PRIVATE
      EMULATED_LANES=${lanes} EMULATED_SUITE=GpuSourceWith${lanes}Lanes)
    target_compile_options(nbody_${lanes}_lanes_test PRIVATE -Wno-unknown-pragmas)
  endif()
endforeach()

if(ORRERY_WITH_HIP)
  orrery_test(nbody_gpu_test SOURCES gpu_test.cpp LINK orrery_nbody_gpu)
endif()

if(ORRERY_OPENMP_BACKEND STREQUAL "host")
  orrery_test(nbody_openmp_test SOURCES openmp_test.cpp LINK orrery_nbody orrery_nbody_openmp)
endif()

if(ORRERY_BENCHMARKS)
  add_executable(nbody_cpu_benchmark cpu_benchmark.cpp plain_loop.cpp)
  orrery_configure(nbody_cpu_benchmark)
  target_link_libraries(nbody_cpu_benchmark PRIVATE orrery_nbody orrery_support)
  set_source_files_properties(plain_loop.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-march=native;-ffast-math")

  if(ORRERY_WITH_HIP)
    if(ORRERY_GPU_BACKEND STREQUAL "nvidia")
      set_source_files_properties(gpu_benchmark.hip PROPERTIES COMPILE_OPTIONS -ftz=true)
    endif()
    add_executable(nbody_gpu_benchmark)
    orrery_hip_sources(nbody_gpu_benchmark gpu_benchmark.hip)
    target_link_libraries(nbody_gpu_benchmark PRIVATE orrery_nbody_gpu)
  endif()
endif()
