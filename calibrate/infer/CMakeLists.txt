orrery_library(orrery_infer
  SOURCES actions.cpp description.cpp infer.cpp laws.cpp patterns.cpp slots.cpp steps.cpp
  PUBLIC orrery_accounting)
orrery_optimise_lightly(orrery_infer)
