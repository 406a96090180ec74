orrery_library(orrery_scale
  SOURCES timings.cpp
  PUBLIC orrery_fitting)
orrery_optimise_lightly(orrery_scale)
