
if(ORRERY_TESTS AND ORRERY_EMULATE)
  orrery_test(emulate_test SOURCES emulate_test.cpp LINK orrery_emulate)
  target_compile_definitions(emulate_test PRIVATE ORRERY_EMULATES_STARPU=$<TARGET_EXISTS:emulate-starpu>)
  add_dependencies(emulate_test orrery emulate-mpi emulate-mpp)
  if(TARGET emulate-starpu)
    add_dependencies(emulate_test emulate-starpu)
  endif()
endif()
