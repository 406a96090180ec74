
if(ORRERY_TESTS AND ORRERY_WITH_MPI)
  set(example ${PROJECT_SOURCE_DIR}/docs/examples/shift.cpp)
  add_executable(mpi_on_mock_gpus deferring_gpu.cpp ${example})
  orrery_configure(mpi_on_mock_gpus)
  target_link_libraries(mpi_on_mock_gpus PRIVATE orrery_real_mpi orrery_real_proxy orrery_real_cpu)

  orrery_test(mpi_test SOURCES mpi_test.cpp LINK orrery_campaign orrery_nbody)
  target_compile_definitions(mpi_test PRIVATE
    ORRERY_MOCK_GPU_PROGRAM="$<TARGET_FILE:mpi_on_mock_gpus>")
  add_dependencies(mpi_test mpi_on_mock_gpus orrery-mpi)

  orrery_test(stand_in_test SOURCES stand_in_test.cpp LINK orrery_campaign orrery_accounting orrery_real_cpu)
  target_compile_definitions(stand_in_test PRIVATE
    ORRERY_MOCK_GPU_PROGRAM="$<TARGET_FILE:mpi_on_mock_gpus>")
  add_dependencies(stand_in_test mpi_on_mock_gpus orrery-mpi)

  orrery_test(example_test SOURCES example_test.cpp ${example}
              LINK orrery_campaign orrery_accounting orrery_real_cpu)
  target_compile_definitions(example_test PRIVATE
    ORRERY_MOCK_GPU_PROGRAM="$<TARGET_FILE:mpi_on_mock_gpus>")
  add_dependencies(example_test mpi_on_mock_gpus orrery-mpi orrery-proxy)
endif()

if(ORRERY_TESTS AND ORRERY_WITH_MPI)
  orrery_test(runtimes_test SOURCES runtimes_test.cpp LINK orrery_campaign orrery_nbody)
  target_compile_definitions(runtimes_test PRIVATE
    ORRERY_MOCK_GPU_PROGRAM="$<TARGET_FILE:mpi_on_mock_gpus>"
    ORRERY_MPI_LIBRARY="$<JOIN:$<TARGET_PROPERTY:MPI::MPI_C,INTERFACE_LINK_LIBRARIES>,:>"
    ORRERY_HAS_HOST_OFFLOAD=$<STREQUAL:${ORRERY_OPENMP_BACKEND},host>
    ORRERY_HAS_STARPU=$<TARGET_EXISTS:orrery-starpu>)
  add_dependencies(runtimes_test mpi_on_mock_gpus orrery-mpi orrery-proxy)
  foreach(program orrery-starpu orrery-llvm)
    if(TARGET ${program})
      add_dependencies(runtimes_test ${program})
    endif()
  endforeach()
endif()

orrery_test(node_test SOURCES node_test.cpp LINK orrery_real)

if(ORRERY_TESTS AND ORRERY_WITH_MPI AND ORRERY_GPU_BACKEND STREQUAL "hip")
  add_library(hip_stand_in MODULE hip_stand_in/node.cpp hip_stand_in/runtime.cpp)
  orrery_configure(hip_stand_in)
  target_compile_definitions(hip_stand_in PRIVATE __HIP_PLATFORM_AMD__)
  target_include_directories(hip_stand_in SYSTEM PRIVATE ${orrery_gpu_runtime_INCLUDE_DIR})
  target_link_libraries(hip_stand_in PRIVATE orrery_nbody orrery_support)
  # It must not stand in for the programs' own copies of these libraries.
  target_link_options(hip_stand_in PRIVATE LINKER:--exclude-libs,ALL)

  add_library(rocm_smi64 MODULE hip_stand_in/rocm_smi.cpp)
  orrery_configure(rocm_smi64)
  set_target_properties(rocm_smi64 PROPERTIES LIBRARY_OUTPUT_DIRECTORY rocm_smi_stand_in)

  orrery_test(four_gpus_test SOURCES four_gpus_test.cpp LINK orrery_campaign
              MEASURING *Share *Idle* *Selftest* *NoPeers*)
  target_compile_definitions(four_gpus_test PRIVATE
    ORRERY_HIP_STAND_IN="$<TARGET_FILE:hip_stand_in>"
    ORRERY_ROCM_SMI_STAND_IN="$<TARGET_FILE_DIR:rocm_smi64>")
  add_dependencies(four_gpus_test hip_stand_in rocm_smi64 orrery orrery-mpi orrery-proxy)
  if(TARGET orrery-starpu)
    add_dependencies(four_gpus_test orrery-starpu)
  endif()
endif()

if(ORRERY_TESTS AND ORRERY_WITH_MPI)
  orrery_test(cholesky_test SOURCES cholesky_test.cpp LINK orrery_campaign orrery_emulate orrery_nbody)
  target_compile_definitions(cholesky_test PRIVATE
    ORRERY_MOCK_GPU_PROGRAM="$<TARGET_FILE:mpi_on_mock_gpus>"
    ORRERY_HAS_OPENBLAS=$<TARGET_EXISTS:PkgConfig::orrery_openblas>
    ORRERY_HAS_STARPU=$<TARGET_EXISTS:orrery-starpu>
    ORRERY_EMULATES_STARPU=$<TARGET_EXISTS:emulate-starpu>)
  add_dependencies(cholesky_test mpi_on_mock_gpus orrery-mpi orrery-proxy)
  foreach(program orrery-starpu emulate-mpi emulate-mpp emulate-starpu)
    if(TARGET ${program})
      add_dependencies(cholesky_test ${program})
    endif()
  endforeach()
endif()
