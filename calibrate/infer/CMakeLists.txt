orrery_library(orrery_infer
  SOURCES actions.cpp chains.cpp check.cpp description.cpp draft.cpp infer.cpp irregular.cpp laws.cpp
          patterns.cpp slots.cpp steps.cpp
  PUBLIC orrery_accounting)
orrery_optimise_lightly(orrery_infer)
