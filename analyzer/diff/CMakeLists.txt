add_library(roce_diff STATIC
  src/diff.c
  src/groups.c
  src/jobs.c
  src/measures.c
  src/noise.c
  src/pairs.c
  src/pauses.c
  src/targets.c
  src/troubles.c
)
target_include_directories(roce_diff PUBLIC include)
target_link_libraries(roce_diff PUBLIC roce_fabric PRIVATE m)
