# orrery_find_starpu(target prefix): defines the imported `target` for the StarPU with StarPU-MPI
# under `prefix`, or for the system's if that is empty. A prefix without one is an error.
function(orrery_find_starpu target prefix)
  find_package(PkgConfig QUIET)
  if(prefix)
    set(search PKG_CONFIG_PATH=${prefix}/lib/pkgconfig)
  endif()
  foreach(version 1.4 1.3)
    if(prefix AND NOT EXISTS ${prefix}/lib/pkgconfig/starpumpi-${version}.pc)
      continue()
    endif()
    foreach(question cflags libs)
      execute_process(
        COMMAND ${CMAKE_COMMAND} -E env ${search} ${PKG_CONFIG_EXECUTABLE} --${question}
                starpumpi-${version}
        OUTPUT_VARIABLE answer RESULT_VARIABLE failed ERROR_QUIET)
      separate_arguments(${question} UNIX_COMMAND "${answer}")
    endforeach()
    if(NOT failed)
      list(TRANSFORM cflags REPLACE "^-I" "-isystem")
      add_library(${target} INTERFACE IMPORTED GLOBAL)
      target_compile_options(${target} INTERFACE ${cflags})
      target_link_libraries(${target} INTERFACE ${libs})
      message(STATUS "${target}: StarPU ${version} ${prefix}")
      return()
    endif()
  endforeach()
  if(prefix)
    message(FATAL_ERROR "No StarPU-MPI 1.3 or 1.4 is under ${prefix}: install pkgconf, and name "
                        "a prefix that scripts/build-starpu prints")
  endif()
endfunction()
