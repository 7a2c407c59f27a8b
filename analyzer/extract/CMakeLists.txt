pkg_check_modules(XXHASH REQUIRED libxxhash)

add_library(roce_extract STATIC
  src/exchanges.c
  src/links.c
  src/moments.c
  src/plan.c
  src/rewrite.c
)
target_include_directories(roce_extract PUBLIC include PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(roce_extract PUBLIC roce_report)
