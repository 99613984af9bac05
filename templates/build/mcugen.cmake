# mcugen_add_model(NAME DATA table... [CONFIG mcugen.toml] [LAYOUT shipped.json] [OPTIONS option...])
# mcugen_add_model(NAME MODEL model.json [OPTIONS option...])
#
# Adds the library NAME, which gives NAME.h to the targets that link it and keeps it up to date.
# DATA runs `mcugen build`, which trains, exports and verifies. MODEL runs `mcugen export`.
# With --unit, DATA needs LAYOUT: the model file that shipped records were made with.
# With --split among the OPTIONS, a target that links NAME also compiles NAME.c.
# OPTIONS comes last. MCUGEN is the program, and MCUGEN_CC the host's C compiler.

include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "mcugen_add_model needs CMake 3.19 or later.")
endif()
cmake_policy(VERSION 3.19...3.25)
find_program(MCUGEN mcugen REQUIRED NO_CMAKE_FIND_ROOT_PATH)

function(_mcugen_append variable word)
  string(REGEX REPLACE "([\\\\\"$])" "\\\\\\1" word "${word}")
  if(word MATCHES "^[A-Z_]+$" AND "${${variable}}" MATCHES "^(.* \"--[a-z0-9-]+)\"$")
    # Alone, a column called TIMEOUT would be a keyword of execute_process.
    set(${variable} "${CMAKE_MATCH_1}=${word}\"" PARENT_SCOPE)
  else()
    set(${variable} "${${variable}} \"${word}\"" PARENT_SCOPE)
  endif()
endfunction()

function(mcugen_add_model name)
  set(usage
    "mcugen_add_model(${name}) takes DATA table... [CONFIG file] [LAYOUT file] or MODEL file, then [OPTIONS ...].")
  if(NOT name MATCHES "^[A-Za-z](_?[A-Za-z0-9])*$")
    message(FATAL_ERROR "mcugen_add_model: \"${name}\" is not a name of letters, digits and single underscores.")
  elseif(ARGC LESS 3)
    message(FATAL_ERROR "${usage}")
  endif()

  # The options never enter a list or a COMMAND, where ; [ $<...> and $(...) in a column's name would be syntax.
  # They go, quoted, into a script. It is rewritten only when they change, and the header depends on it.
  foreach(variable section options files_DATA files_CONFIG files_LAYOUT files_MODEL command compiler header_word source)
    set(${variable} "")
  endforeach()
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 1 ${last})
    set(word "${ARGV${index}}")
    if(section STREQUAL "OPTIONS")
      _mcugen_append(options "${word}")
    elseif(word MATCHES "^(DATA|CONFIG|LAYOUT|MODEL|OPTIONS)$")
      set(section "${word}")
    elseif(section STREQUAL "")
      message(FATAL_ERROR "${usage}")
    else()
      get_filename_component(word "${word}" ABSOLUTE)
      list(APPEND files_${section} "${word}")
    endif()
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/mcugen/${name}")
  set(header "${folder}/${name}.h")
  if("${options} " MATCHES " \"--split\" ")
    set(source "${folder}/${name}.c")
    if(NOT EXISTS "${source}")
      file(WRITE "${source}" "") # a target in another directory needs it to exist when CMake generates
    endif()
  endif()
  if(files_MODEL AND NOT files_DATA AND NOT files_CONFIG AND NOT files_LAYOUT)
    set(words export ${files_MODEL} -o "${header}")
  elseif(files_DATA AND files_CONFIG AND NOT files_MODEL)
    set(words build ${files_DATA} --config ${files_CONFIG} --name "${name}" -o "${folder}")
  elseif(files_DATA AND NOT files_MODEL)
    set(words build ${files_DATA} --float --name "${name}" -o "${folder}")
  else()
    message(FATAL_ERROR "${usage}")
  endif()
  if(files_DATA)
    list(APPEND words --require-layout)
  endif()
  if(files_LAYOUT)
    list(APPEND words --layout-from ${files_LAYOUT})
  endif()
  foreach(word IN ITEMS "${MCUGEN}" LISTS words)
    _mcugen_append(command "${word}")
  endforeach()
  _mcugen_append(compiler "${MCUGEN_CC}")
  _mcugen_append(header_word "${header}")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/generate.cmake.in" "${folder}/generate.cmake" @ONLY)

  add_custom_command(
    OUTPUT "${header}" ${source}
    COMMAND "${CMAKE_COMMAND}" -P "${folder}/generate.cmake"
    DEPENDS ${files_DATA} ${files_CONFIG} ${files_LAYOUT} ${files_MODEL} "${folder}/generate.cmake"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Generating ${name}.h with mcugen"
    VERBATIM)
  add_library("${name}" INTERFACE "${header}")
  target_sources("${name}" INTERFACE ${source})
  target_include_directories("${name}" INTERFACE "${folder}")
  if(NOT WIN32 AND ";${CMAKE_C_COMPILER_ID};${CMAKE_CXX_COMPILER_ID};" MATCHES ";(GNU|Clang);")
    target_link_libraries("${name}" INTERFACE m)
  endif()
endfunction()
