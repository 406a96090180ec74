# Compiles .hip sources with hipcc or nvcc. CMake's own HIP language is not used, because it needs
# ROCm's directory layout, which Debian's packages lack.

set(ORRERY_GPU auto CACHE STRING
    "GPU backend: none, hip, nvidia, or auto for the one whose driver and compiler are here")
set_property(CACHE ORRERY_GPU PROPERTY STRINGS auto none hip nvidia)
set(ORRERY_GPU_ARCH "" CACHE STRING "GPU architectures; empty means gfx90a or sm_90")
set(ORRERY_GPU_FLAGS "" CACHE STRING "More flags for hipcc or nvcc, such as --gcc-toolchain=DIR")

find_program(ORRERY_HIPCC hipcc HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin)
find_program(ORRERY_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)

set(ORRERY_GPU_BACKEND ${ORRERY_GPU})
set(orrery_gpu_architectures ${ORRERY_GPU_ARCH})
if(ORRERY_GPU STREQUAL "auto")
  if(ORRERY_HIPCC AND EXISTS /dev/kfd)
    set(ORRERY_GPU_BACKEND hip)
  elseif(ORRERY_NVCC AND EXISTS /dev/nvidiactl)
    set(ORRERY_GPU_BACKEND nvidia)
  else()
    set(ORRERY_GPU_BACKEND none)
  endif()
  # The compilers ask the driver which GPU is here.
  if(NOT orrery_gpu_architectures)
    set(orrery_gpu_architectures native)
  endif()
endif()

if(ORRERY_GPU_BACKEND STREQUAL "hip")
  if(NOT ORRERY_HIPCC)
    message(FATAL_ERROR "ORRERY_GPU=hip, but hipcc is missing: install hipcc, or set ROCM_PATH")
  endif()
  cmake_path(GET ORRERY_HIPCC PARENT_PATH orrery_hip_bin)
  find_library(orrery_gpu_runtime_LIBRARY amdhip64 HINTS ${orrery_hip_bin}/../lib)
  find_path(orrery_gpu_runtime_INCLUDE_DIR hip/hip_runtime.h HINTS ${orrery_hip_bin}/../include)
  orrery_require_library(orrery_gpu_runtime amdhip64 hip/hip_runtime.h libamdhip64-dev)
  if(NOT orrery_gpu_architectures)
    set(orrery_gpu_architectures gfx90a)
  endif()
  list(REMOVE_ITEM orrery_gpu_architectures native)
  list(TRANSFORM orrery_gpu_architectures PREPEND --offload-arch=)
  # Hardware floating-point atomics are "unsafe" only on host memory, where no kernel uses them.
  set(ORRERY_GPU_COMPILE ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${ORRERY_HIPCC} -x hip
      ${orrery_gpu_architectures} -munsafe-fp-atomics -fPIC ${ORRERY_WARNINGS}
      -Wno-unused-command-line-argument)
elseif(ORRERY_GPU_BACKEND STREQUAL "nvidia")
  if(NOT ORRERY_NVCC)
    message(FATAL_ERROR "ORRERY_GPU=nvidia, but nvcc is missing: install nvidia-cuda-toolkit "
                        "(CUDA 12 or later), or set CUDA_HOME")
  endif()
  file(REAL_PATH ${ORRERY_NVCC} orrery_nvcc_file)
  cmake_path(GET orrery_nvcc_file PARENT_PATH orrery_cuda_bin)
  find_library(ORRERY_CUDART cudart_static HINTS ${orrery_cuda_bin}/.. PATH_SUFFIXES lib64 lib)
  if(NOT ORRERY_CUDART)
    message(FATAL_ERROR "libcudart_static is missing: install nvidia-cuda-dev")
  endif()
  add_library(orrery_gpu_runtime INTERFACE IMPORTED GLOBAL)
  target_link_libraries(orrery_gpu_runtime INTERFACE ${ORRERY_CUDART} ${CMAKE_DL_LIBS} rt pthread)
  if(NOT orrery_gpu_architectures)
    set(orrery_gpu_architectures sm_90)
  endif()
  list(TRANSFORM orrery_gpu_architectures REPLACE "^sm_(.+)$"
       "-gencode=arch=compute_\\1,code=[sm_\\1,compute_\\1]")
  list(TRANSFORM orrery_gpu_architectures REPLACE "^native$" "-arch=native")
  set(ORRERY_GPU_COMPILE ${ORRERY_NVCC} -x cu ${orrery_gpu_architectures} --expt-relaxed-constexpr
      -Xcompiler=-fPIC,-Wall,-Wextra $<$<BOOL:${ORRERY_WERROR}>:-Werror=all-warnings>)
elseif(NOT ORRERY_GPU_BACKEND STREQUAL "none")
  message(FATAL_ERROR "ORRERY_GPU is '${ORRERY_GPU}': choose auto, none, hip or nvidia")
endif()

separate_arguments(orrery_gpu_flags UNIX_COMMAND "${ORRERY_GPU_FLAGS}")
list(APPEND ORRERY_GPU_COMPILE ${orrery_gpu_flags})

string(COMPARE NOTEQUAL ${ORRERY_GPU_BACKEND} none ORRERY_WITH_HIP)
message(STATUS "GPU backend: ${ORRERY_GPU_BACKEND}")

# orrery_hip_sources(target sources...): adds .hip sources to a target of the current directory,
# links the GPU runtime, and defines ORRERY_WITH_HIP for the target and its users. Does nothing
# without a backend.
function(orrery_hip_sources target)
  if(NOT ORRERY_WITH_HIP)
    return()
  endif()
  foreach(source ${ARGN})
    get_property(options SOURCE ${source} PROPERTY COMPILE_OPTIONS)
    orrery_foreign_object(${target} ${source} object ${ORRERY_GPU_COMPILE} -DORRERY_WITH_HIP
                          ${options})
    target_sources(${target} PRIVATE ${object})
  endforeach()
  target_link_libraries(${target} PRIVATE orrery_gpu_runtime)
  target_compile_definitions(${target} PUBLIC ORRERY_WITH_HIP)
endfunction()
