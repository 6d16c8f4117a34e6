# The cmake-js build: `npm run build:cmake`.
# The sources and flags come from scripts/native-config.mjs, which binding.gyp reads too.
cmake_minimum_required(VERSION 3.15)
project(abreast CXX)

function(native_config name)
  execute_process(
    COMMAND node scripts/native-config.mjs ${name} --raw
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    OUTPUT_VARIABLE lines
    OUTPUT_STRIP_TRAILING_WHITESPACE
    RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "scripts/native-config.mjs could not list the ${name}")
  endif()
  string(REPLACE "\n" ";" items "${lines}")
  set(${name} ${items} PARENT_SCOPE)
endfunction()

foreach(name sources defines cflags ldflags libraries)
  native_config(${name})
endforeach()

add_library(abreast SHARED ${sources})
set_target_properties(abreast PROPERTIES PREFIX "" SUFFIX ".node")
target_include_directories(abreast PRIVATE native)
target_include_directories(abreast SYSTEM PRIVATE ${CMAKE_JS_INC})
target_compile_definitions(abreast PRIVATE ${defines})
target_compile_options(abreast PRIVATE ${cflags})
target_link_options(abreast PRIVATE ${ldflags})
target_link_libraries(abreast PRIVATE ${libraries})
