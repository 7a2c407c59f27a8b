pkg_check_modules(XXHASH REQUIRED libxxhash)

add_library(roce_compare STATIC
  src/align.c
  src/anchors.c
  src/clock.c
  src/compare.c
  src/index.c
  src/intake.c
  src/judge.c
  src/lane.c
  src/match.c
  src/streams.c
  src/survey.c
)
target_include_directories(roce_compare PUBLIC include PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(roce_compare PUBLIC roce_engine PRIVATE m)
