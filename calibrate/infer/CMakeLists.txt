orrery_library(orrery_infer
  SOURCES actions.cpp chains.cpp check.cpp data_parallel.cpp description.cpp draft.cpp flat.cpp
          infer.cpp irregular.cpp laws.cpp on_gpus.cpp patterns.cpp slots.cpp steps.cpp
  PUBLIC orrery_accounting)
orrery_optimise_lightly(orrery_infer)
