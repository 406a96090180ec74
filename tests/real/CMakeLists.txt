
if(ORRERY_TESTS AND ORRERY_WITH_MPI)
  add_executable(mpi_on_mock_gpus deferring_gpu.cpp)
  orrery_configure(mpi_on_mock_gpus)
  target_link_libraries(mpi_on_mock_gpus PRIVATE orrery_real_mpi orrery_real_cpu)

  orrery_test(mpi_test SOURCES mpi_test.cpp LINK orrery_campaign orrery_nbody)
  target_compile_definitions(mpi_test PRIVATE
    ORRERY_MOCK_GPU_PROGRAM="$<TARGET_FILE:mpi_on_mock_gpus>")
  add_dependencies(mpi_test mpi_on_mock_gpus orrery-mpi)
endif()
