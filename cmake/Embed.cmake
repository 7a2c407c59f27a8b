# roce_embed(TARGET SYMBOL FILE...) gives the target `const char SYMBOL[]`, which holds the text
# files one after another, and is made again when one changes. It runs this file as a script.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(roce_embed target symbol)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    add_custom_command(OUTPUT ${source}
                       COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DOUTPUT=${source}
                               "-DFILES=${ARGN}" -P ${script}
                       DEPENDS ${ARGN} ${script}
                       WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                       VERBATIM)
    target_sources(${target} PRIVATE ${source})
  endfunction()
  return()
endif()

set(text "")
foreach(path IN LISTS FILES)
  file(READ ${path} part)
  # A browser's developer tools would ask for the source map, which is not embedded.
  string(REGEX REPLACE "\n/[/*]# sourceMappingURL=[^\n]*" "\n" part "${part}")
  string(APPEND text "${part}")
endforeach()
string(HEX "${text}" hex)
string(REPEAT "." 64 line)
string(REGEX REPLACE "(${line})" "\\1\"\n\"" hex "${hex}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "\\\\x\\1" escaped "${hex}")
file(WRITE ${OUTPUT} "const char ${SYMBOL}[] =\n\"${escaped}\";\n")
