# The emulator compiles these again, against SMPI.
set(sources dataflow.cpp executor.cpp handlers.cpp head.cpp interpreter.cpp proxy.cpp runtime.cpp)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/proxy/)
set(ORRERY_PROXY_SOURCES ${sources} CACHE INTERNAL "")

if(ORRERY_WITH_MPI)
  orrery_library(orrery_real_proxy SOURCES ${ORRERY_PROXY_SOURCES} PUBLIC orrery_real_world)
  orrery_program(orrery-proxy SOURCES proxy/main.cpp LINK orrery_real_proxy orrery_real_machine)
endif()

if(ORRERY_WITH_OPENMP_TARGET)
  orrery_program(orrery-llvm
    SOURCES llvm/interpreter.cpp llvm/main.cpp llvm/offload.cpp llvm/plugin.cpp
    LINK orrery_real_machine ${CMAKE_DL_LIBS})
endif()
