add_library(roce_points STATIC
  src/grouping.c
  src/kinship.c
  src/labels.c
  src/names.c
  src/plan.c
  src/profile.c
  src/router.c
  src/survey.c
  src/walk.c
)
target_include_directories(roce_points PUBLIC include)
target_link_libraries(roce_points PUBLIC roce_capture roce_dissector)
