find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# These libraries also go into shared objects, such as the Python module. Hidden symbols keep
# their calls direct.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

add_library(coopref_emulator STATIC)
add_library(coopref::emulator ALIAS coopref_emulator)
target_compile_features(coopref_emulator PUBLIC cxx_std_20)
# Only include/ is installed, and nothing in it needs fmt or JSON.
target_include_directories(coopref_emulator PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(coopref_emulator
  PUBLIC $<BUILD_INTERFACE:fmt::fmt> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  PRIVATE fmt::fmt)

add_subdirectory(support)
add_subdirectory(numeric)
add_subdirectory(profiles)
add_subdirectory(explain)
add_subdirectory(memory)
add_subdirectory(matrix)
add_subdirectory(simt)
add_subdirectory(api)
add_subdirectory(program)
add_subdirectory(ptx)
add_subdirectory(direct)
if(COOPREF_SPIRV)
  add_subdirectory(spirv)
endif()

file(GLOB profiles CONFIGURE_DEPENDS profiles/data/*.json)
coopref_embed(coopref_emulator builtin_profiles ${profiles})
coopref_embed(coopref_emulator function_units ${CMAKE_CURRENT_SOURCE_DIR}/profiles/function_units/hopper.json)
