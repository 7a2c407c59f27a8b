option(ROCE_WERROR "Treat warnings as errors" OFF)
set(ROCE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# xxHash's default way to read a key breaks strict aliasing once it is inlined.
add_compile_definitions(_GNU_SOURCE XXH_FORCE_MEMORY_ACCESS=0)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
                    -Wvla -Wundef -Wpointer-arith -Wwrite-strings)
if(ROCE_WERROR)
  add_compile_options(-Werror)
endif()
if(ROCE_SANITIZE)
  add_compile_definitions(ROCE_SANITIZED)
  add_compile_options(-fsanitize=${ROCE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ROCE_SANITIZE})
endif()
