add_library(roce_inputs STATIC src/inputs.c)
target_include_directories(roce_inputs PUBLIC include)
target_link_libraries(roce_inputs PUBLIC roce_capture roce_report)
