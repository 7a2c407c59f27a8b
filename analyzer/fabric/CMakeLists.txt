add_library(roce_fabric STATIC
  src/blame.c
  src/causes.c
  src/clocks.c
  src/counted_fabric.c
  src/counted_hosts.c
  src/crowding.c
  src/dead.c
  src/fabric.c
  src/flows.c
  src/hangs.c
  src/hops.c
  src/jobs.c
  src/lanes.c
  src/losses.c
  src/lossy.c
  src/measure.c
  src/members.c
  src/merge.c
  src/nics.c
  src/operations.c
  src/pauses.c
  src/ports.c
  src/sampled.c
  src/sampled_classes.c
  src/sampled_collisions.c
  src/sampled_incast.c
  src/sampled_signs.c
  src/slow_paths.c
  src/storage.c
  src/stragglers.c
  src/suspects.c
  src/timing.c
  src/totals.c
  src/visits.c
)
target_include_directories(roce_fabric PUBLIC include)
target_link_libraries(roce_fabric PUBLIC roce_engine PRIVATE roce_store m)
