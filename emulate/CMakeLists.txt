set(ORRERY_EMULATE ON CACHE BOOL "The programs of `predict --engine emulate`")
set(ORRERY_STARPU_SIMGRID_PREFIX "" CACHE PATH "What `scripts/build-starpu simgrid` prints")

orrery_library(orrery_emulate
  SOURCES engine.cpp export.cpp fitted_testbed.cpp smpi.cpp starpu_files.cpp
  PUBLIC orrery_model_file
  PRIVATE SimGrid::SimGrid pugixml::pugixml)
orrery_optimise_lightly(orrery_emulate)

if(NOT ORRERY_EMULATE)
  return()
endif()

orrery_library(orrery_emulated_machine
  SOURCES ranks/device.cpp ranks/machine.cpp
  PUBLIC orrery_real SimGrid::SimGrid)
target_include_directories(orrery_emulated_machine SYSTEM PUBLIC ${SimGrid_INCLUDE_DIR}/smpi)

list(TRANSFORM ORRERY_WORLD_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/real/)
list(TRANSFORM ORRERY_MPI_RUNTIME_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/real/)
orrery_library(orrery_emulated_world SOURCES ${ORRERY_WORLD_SOURCES} PUBLIC orrery_emulated_machine)

# orrery_emulated(runtime SOURCES ... LINK ... WRAP functions...): a real program as a module, of
# which SMPI loads a copy for each rank.
function(orrery_emulated runtime)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK;WRAP" ${ARGN})
  set(name emulate-${runtime})
  add_library(${name} MODULE ranks/${runtime}.cpp ${arg_SOURCES})
  orrery_configure(${name})
  orrery_optimise_lightly(${name})
  orrery_precompiled(${name} orrery_headers)
  target_link_libraries(${name} PRIVATE ${arg_LINK} orrery_emulated_world)
  list(TRANSFORM arg_WRAP PREPEND LINKER:--wrap=)
  target_link_options(${name} PRIVATE ${arg_WRAP} LINKER:-Bsymbolic LINKER:--no-undefined)
  set_target_properties(${name} PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${ORRERY_PROGRAM_DIR})
  install(TARGETS ${name} LIBRARY DESTINATION ${ORRERY_PROGRAM_DIR})
endfunction()

orrery_emulated(mpi SOURCES ${ORRERY_MPI_RUNTIME_SOURCES})
orrery_emulated(mpp SOURCES ${ORRERY_PROXY_SOURCES} WRAP MPI_Irecv MPI_Isend MPI_Testsome)

if(ORRERY_STARPU_SIMGRID_PREFIX)
  orrery_find_starpu(orrery_starpu_simgrid ${ORRERY_STARPU_SIMGRID_PREFIX})
  orrery_emulated(starpu SOURCES ${ORRERY_STARPU_SOURCES} LINK orrery_starpu_simgrid
                  WRAP MPI_Irecv MPI_Isend sg_actor_execute sg_actor_sleep_for)
endif()
