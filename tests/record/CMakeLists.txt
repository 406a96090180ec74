orrery_test(replay_test
  SOURCES folder_test.cpp otf2_test.cpp replay_test.cpp samples_test.cpp streams_test.cpp
  LINK orrery_questions orrery_libotf2 nlohmann_json::nlohmann_json)
orrery_test(record_test
  SOURCES infer_test.cpp inference_test.cpp newer_mpi_test.cpp record_test.cpp time_test.cpp
  LINK orrery_infer nlohmann_json::nlohmann_json
  MEASURING *PredictALargerRun *TheClockIs* *LoopsTakeLittleMore* *AKilledRun* *WorkerThreads*)

if(ORRERY_TESTS)
  add_library(other_mpi_library SHARED other_mpi.cpp)
  target_compile_definitions(other_mpi_library PRIVATE ORRERY_IS_LIBRARY)
  add_executable(other_mpi other_mpi.cpp)
  target_link_libraries(other_mpi PRIVATE other_mpi_library)
  orrery_configure(other_mpi_library)
  orrery_configure(other_mpi)
  add_dependencies(replay_test orrery)
  add_dependencies(record_test orrery other_mpi)

  # The programs that are recorded, once for each MPI that is installed.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(recorded_openmpi QUIET IMPORTED_TARGET ompi-c)
  pkg_check_modules(recorded_mpich QUIET IMPORTED_TARGET mpich)
  foreach(mpi openmpi mpich)
    foreach(program awkward_program every_call regular_program)
      if(recorded_${mpi}_FOUND)
        add_executable(${program}_${mpi} ${program}.cpp)
        orrery_configure(${program}_${mpi})
        target_compile_definitions(${program}_${mpi} PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
        target_link_libraries(${program}_${mpi} PRIVATE PkgConfig::recorded_${mpi})
        add_dependencies(record_test ${program}_${mpi})
      endif()
    endforeach()
  endforeach()
endif()

if(TARGET hip_stand_in AND recorded_openmpi_FOUND)
  add_library(rccl_stand_in SHARED ../real/hip_stand_in/rccl.cpp)
  orrery_configure(rccl_stand_in)
  add_executable(gpu_program gpu_program.cpp)
  orrery_configure(gpu_program)
  target_compile_definitions(gpu_program PRIVATE __HIP_PLATFORM_AMD__ OMPI_SKIP_MPICXX)
  target_link_libraries(gpu_program PRIVATE rccl_stand_in orrery_gpu_runtime PkgConfig::recorded_openmpi)

  orrery_test(gpu_record_test SOURCES gpu_test.cpp LINK orrery_recording nlohmann_json::nlohmann_json
              MEASURING StandInGpus.*)
  target_compile_definitions(gpu_record_test PRIVATE
    ORRERY_HIP_STAND_IN="$<TARGET_FILE:hip_stand_in>" ORRERY_GPU_PROGRAM="$<TARGET_FILE:gpu_program>")
  add_dependencies(gpu_record_test gpu_program hip_stand_in orrery orrery-mpi)
endif()

if(ORRERY_BENCHMARKS)
  add_executable(record_benchmark record_benchmark.cpp)
  orrery_configure(record_benchmark)
  target_link_libraries(record_benchmark PRIVATE orrery_recording orrery_platforms)
  target_compile_definitions(record_benchmark PRIVATE ORRERY_COMMAND="$<TARGET_FILE:orrery>")
  add_dependencies(record_benchmark orrery)
endif()
