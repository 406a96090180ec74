# Compiles OpenMP target sources with Clang, whichever compiler builds the rest.

set(ORRERY_OPENMP_TARGET auto CACHE STRING
    "OpenMP offload: none, host (devices on the CPU), a GPU such as sm_90 or gfx90a, or auto")
set(ORRERY_OPENMP_FLAGS "" CACHE STRING "More Clang flags for offloading, such as --cuda-path=DIR")

find_program(ORRERY_CLANG NAMES clang++-19 clang++-20 clang++-21)
if(ORRERY_CLANG)
  file(REAL_PATH ${ORRERY_CLANG} orrery_clang_file)
  cmake_path(GET orrery_clang_file PARENT_PATH orrery_llvm_bin)
  cmake_path(SET orrery_llvm_lib NORMALIZE ${orrery_llvm_bin}/../lib)
  # An LLVM that was built from source has them in a folder named after the target.
  execute_process(COMMAND ${ORRERY_CLANG} -print-target-triple
                  OUTPUT_VARIABLE orrery_triple OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(orrery_llvm_libs HINTS ${orrery_llvm_lib} PATH_SUFFIXES ${orrery_triple} NO_DEFAULT_PATH)
  find_library(ORRERY_LIBOMP omp ${orrery_llvm_libs})
  find_library(ORRERY_LIBOMPTARGET omptarget ${orrery_llvm_libs})
  find_program(ORRERY_LINKER_WRAPPER clang-linker-wrapper HINTS ${orrery_llvm_bin} NO_DEFAULT_PATH)
  find_program(ORRERY_OBJCOPY llvm-objcopy HINTS ${orrery_llvm_bin})
  if(ORRERY_LIBOMPTARGET AND ORRERY_LINKER_WRAPPER AND ORRERY_OBJCOPY)
    set(orrery_can_offload TRUE)
  endif()
endif()

set(ORRERY_OPENMP_BACKEND ${ORRERY_OPENMP_TARGET})
if(ORRERY_OPENMP_TARGET STREQUAL "auto")
  set(ORRERY_OPENMP_BACKEND none)
  if(orrery_can_offload)
    set(ORRERY_OPENMP_BACKEND host)
  endif()
endif()

if(ORRERY_OPENMP_BACKEND STREQUAL "host")
  set(orrery_offload -fopenmp-targets=${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu)
  set(orrery_device_libraries -Xoffload-linker ${ORRERY_LIBOMP})
elseif(ORRERY_OPENMP_BACKEND MATCHES "^sm_")
  set(orrery_offload --offload-arch=${ORRERY_OPENMP_BACKEND}
      --libomptarget-nvptx-bc-path=${orrery_llvm_lib} -Wno-unknown-cuda-version)
elseif(ORRERY_OPENMP_BACKEND MATCHES "^gfx")
  set(orrery_offload --offload-arch=${ORRERY_OPENMP_BACKEND})
  # Up to Clang 20 the device runtime is an archive, which a relocatable link must be given, and
  # ROCm's bitcode is needed from wherever it lies.
  find_library(ORRERY_DEVICE_RUNTIME omptarget.devicertl ${orrery_llvm_libs})
  if(ORRERY_DEVICE_RUNTIME)
    set(orrery_device_libraries ${ORRERY_DEVICE_RUNTIME})
    find_path(ORRERY_ROCM_BITCODE ocml.bc HINTS ENV ROCM_PATH
              PATHS /opt/rocm /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} PATH_SUFFIXES amdgcn/bitcode)
    if(NOT ORRERY_ROCM_BITCODE)
      message(FATAL_ERROR "ROCm's bitcode is missing: install rocm-device-libs, or set ROCM_PATH")
    endif()
    list(APPEND orrery_offload --rocm-device-lib-path=${ORRERY_ROCM_BITCODE})
  endif()
elseif(NOT ORRERY_OPENMP_BACKEND STREQUAL "none")
  message(FATAL_ERROR "ORRERY_OPENMP_TARGET is '${ORRERY_OPENMP_TARGET}': choose auto, none, "
                      "host, or a GPU such as sm_90")
endif()

string(COMPARE NOTEQUAL ${ORRERY_OPENMP_BACKEND} none ORRERY_WITH_OPENMP_TARGET)
if(ORRERY_WITH_OPENMP_TARGET AND NOT orrery_can_offload)
  message(FATAL_ERROR "ORRERY_OPENMP_TARGET=${ORRERY_OPENMP_TARGET}, but Clang's offload tools "
                      "are missing: install clang-19, clang-tools-19, llvm-19, lld-19 and "
                      "libomp-19-dev, or set ORRERY_CLANG")
endif()
message(STATUS "OpenMP offload: ${ORRERY_OPENMP_BACKEND}")

separate_arguments(orrery_openmp_flags UNIX_COMMAND "${ORRERY_OPENMP_FLAGS}")
set(ORRERY_OPENMP_COMPILE ${ORRERY_CLANG} -fopenmp ${orrery_offload} ${orrery_openmp_flags} -fPIC
    -Wno-unused-command-line-argument)

# orrery_openmp_sources(target sources...): adds sources with target regions to a target of the
# current directory, links LLVM's OpenMP runtime, and defines ORRERY_WITH_OPENMP_TARGET for the
# target and its users. Does nothing without a backend. A region can call only what its own source
# file defines or includes.
function(orrery_openmp_sources target)
  if(NOT ORRERY_WITH_OPENMP_TARGET)
    return()
  endif()
  foreach(source ${ARGN})
    get_property(options SOURCE ${source} PROPERTY COMPILE_OPTIONS)
    orrery_foreign_object(${target} ${source} object ${ORRERY_OPENMP_COMPILE} ${ORRERY_WARNINGS}
                          -fno-math-errno -DORRERY_WITH_OPENMP_TARGET ${options})
    # A relocatable link finishes the device code, which leaves an object that any linker takes.
    add_custom_command(OUTPUT ${object}.linked.o DEPENDS ${object}
      COMMAND ${ORRERY_OPENMP_COMPILE} -O3 -r ${object} -o ${object}.linked.o
              ${orrery_device_libraries}
      COMMENT "Linking the device code of ${source}" VERBATIM)
    target_sources(${target} PRIVATE ${object}.linked.o)
  endforeach()
  target_link_libraries(${target} PRIVATE ${ORRERY_LIBOMPTARGET} ${ORRERY_LIBOMP})
  target_compile_definitions(${target} PUBLIC ORRERY_WITH_OPENMP_TARGET)
endfunction()
