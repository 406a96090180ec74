# Most of a source's compile time goes to the headers and templates that it shares with others.

option(CMAKE_UNITY_BUILD "Compile each library's sources together" ON)

find_program(ORRERY_CCACHE ccache)
if(ORRERY_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # ccache needs this sloppiness for precompiled headers. Its depend mode makes a miss cheaper.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${ORRERY_CCACHE})
endif()

# Eigen's checks of sizes take a seventh of the time of compiling it. Builds that test keep them.
if(NOT ORRERY_TESTS AND NOT ORRERY_FUZZERS)
  add_compile_definitions($<$<CONFIG:Release>:EIGEN_NO_DEBUG>)
endif()

function(orrery_compile_as_one target)
  # In a single batch, so that a name which two sources define always shows, and not by luck.
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC takes the sources for headers, in which a private type would be a mistake. It also
    # collects its garbage far more often than one large source needs.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage --param=ggc-min-heapsize=600000)
  endif()
endfunction()

# For code that is off the hot paths, where optimising more only takes time.
function(orrery_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# orrery_header_set(name headers...): precompiles cmake/common_headers.hpp and these.
function(orrery_header_set name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_precompile_headers(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp ${ARGN})
endfunction()

# Only GCC shares a precompiled header between targets whose flags differ, and then only if all
# are compiled as for a library.
function(orrery_precompiled target header_set)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_precompile_headers(${target} REUSE_FROM ${header_set})
    target_compile_options(${target} PRIVATE -fPIC -Wno-error=invalid-pch)
    target_link_libraries(${target} PRIVATE fmt::fmt)
  endif()
endfunction()

orrery_require(fmt libfmt-dev GLOBAL)
orrery_header_set(orrery_headers)
