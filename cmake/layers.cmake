# One static library for each folder of src/. Each exports an include folder that holds only a link to its own
# sources, so an #include of a layer that is not below it does not compile.
function(add_layer name)
    cmake_parse_arguments(LAYER "" "" "USES;PRIVATE" ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.cpp)
    set(includes ${PROJECT_BINARY_DIR}/include/${name})
    file(MAKE_DIRECTORY ${includes})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${includes}/${name} SYMBOLIC)
    add_library(bundle_${name} STATIC ${sources})
    target_include_directories(bundle_${name} PUBLIC ${includes})
    list(TRANSFORM LAYER_USES PREPEND bundle_)
    target_link_libraries(bundle_${name} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_PRIVATE})
endfunction()

# Compiles the files that match the patterns into the target, as base/resources.hpp declares them.
function(embed_resources target)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
    set(output ${PROJECT_BINARY_DIR}/resources.cpp)
    add_custom_command(OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DOUTPUT=${output} -P cmake/embed.cmake
        DEPENDS ${files} cmake/embed.cmake
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
    target_sources(${target} PRIVATE ${output})
    set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
