add_library(roce_clock STATIC
  src/lookahead.c
  src/mark.c
  src/mender.c
  src/offsets.c
  src/sorter.c
  src/timekeeper.c
  src/times.c
  src/witness.c
)
target_include_directories(roce_clock PUBLIC include)
target_link_libraries(roce_clock PUBLIC roce_pipeline)
