add_subdirectory(campaign)
