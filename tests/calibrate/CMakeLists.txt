
if(ORRERY_TESTS AND ORRERY_WITH_MPI)
  orrery_test(campaign_test SOURCES campaign_test.cpp LINK orrery_campaign)
  add_dependencies(campaign_test orrery orrery-mpi)
endif()
orrery_test(import_test SOURCES import_test.cpp LINK orrery_import)
