add_library(roce_fabric STATIC
  src/blame.c
  src/causes.c
  src/clocks.c
  src/crowding.c
  src/dead.c
  src/fabric.c
  src/flows.c
  src/hops.c
  src/losses.c
  src/lossy.c
  src/measure.c
  src/merge.c
  src/nics.c
  src/pauses.c
  src/slow_paths.c
  src/totals.c
  src/visits.c
)
target_include_directories(roce_fabric PUBLIC include)
target_link_libraries(roce_fabric PUBLIC roce_engine PRIVATE roce_store m)
