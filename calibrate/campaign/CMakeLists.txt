orrery_library(orrery_campaign
  SOURCES allocation.cpp calibration_plan.cpp campaign.cpp duration.cpp installation.cpp launch.cpp
          launcher.cpp sbatch.cpp
  PUBLIC orrery_platforms orrery_scenarios)
target_compile_definitions(orrery_campaign PRIVATE ORRERY_PROGRAM_DIR="${ORRERY_PROGRAM_DIR}")
