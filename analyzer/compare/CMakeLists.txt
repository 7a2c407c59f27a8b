pkg_check_modules(XXHASH REQUIRED libxxhash)

# The result alone, which is all that the report needs.
add_library(roce_comparison STATIC src/names.c)
target_include_directories(roce_comparison PUBLIC include)
target_link_libraries(roce_comparison PUBLIC roce_engine)

add_library(roce_compare STATIC
  src/align.c
  src/anchors.c
  src/clock.c
  src/compare.c
  src/first_reading.c
  src/intake.c
  src/judge.c
  src/match.c
  src/reading.c
  src/streams.c
  src/waitlist.c
)
target_include_directories(roce_compare PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(roce_compare PUBLIC roce_comparison roce_pipeline PRIVATE roce_store m)
