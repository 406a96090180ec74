
if(ORRERY_TESTS AND ORRERY_WITH_MPI)
  add_executable(mpi_on_mock_gpus deferring_gpu.cpp)
  orrery_configure(mpi_on_mock_gpus)
  target_link_libraries(mpi_on_mock_gpus PRIVATE orrery_real_mpi orrery_real_proxy orrery_real_cpu)

  orrery_test(mpi_test SOURCES mpi_test.cpp LINK orrery_campaign orrery_nbody)
  target_compile_definitions(mpi_test PRIVATE
    ORRERY_MOCK_GPU_PROGRAM="$<TARGET_FILE:mpi_on_mock_gpus>")
  add_dependencies(mpi_test mpi_on_mock_gpus orrery-mpi)
endif()

if(ORRERY_TESTS AND ORRERY_WITH_MPI)
  orrery_test(runtimes_test SOURCES runtimes_test.cpp LINK orrery_campaign orrery_nbody)
  target_compile_definitions(runtimes_test PRIVATE
    ORRERY_MOCK_GPU_PROGRAM="$<TARGET_FILE:mpi_on_mock_gpus>"
    ORRERY_HAS_HOST_OFFLOAD=$<STREQUAL:${ORRERY_OPENMP_BACKEND},host>
    ORRERY_HAS_STARPU=$<TARGET_EXISTS:orrery-starpu>)
  add_dependencies(runtimes_test mpi_on_mock_gpus orrery-mpi orrery-proxy)
  foreach(program orrery-starpu orrery-llvm)
    if(TARGET ${program})
      add_dependencies(runtimes_test ${program})
    endif()
  endforeach()
endif()
