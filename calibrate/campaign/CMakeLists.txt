orrery_library(orrery_campaign
  SOURCES allocation.cpp balance.cpp calibration_plan.cpp campaign.cpp duration.cpp installation.cpp
          launch.cpp launcher.cpp selftest.cpp selftest_plan.cpp shell.cpp slurm_job.cpp
  PUBLIC orrery_platforms orrery_scenarios)
target_compile_definitions(orrery_campaign PRIVATE ORRERY_PROGRAM_DIR="${ORRERY_PROGRAM_DIR}")
orrery_optimise_lightly(orrery_campaign)
