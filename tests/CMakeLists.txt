add_library(fuzz_targets STATIC fuzz/targets.cpp)
target_include_directories(fuzz_targets PUBLIC .)
target_link_libraries(fuzz_targets PUBLIC bundle_kubekey bundle_serve)

add_library(fuzz_entry OBJECT fuzz/entry.cpp)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)

if(BUNDLE_FUZZ)
    add_executable(fuzzer)
    target_link_libraries(fuzzer PRIVATE fuzz_entry)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
    # The fuzzer needs the parsers only.
    set_target_properties(bundle bundle_cli manuals PROPERTIES EXCLUDE_FROM_ALL ON)
else()
    file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
    add_executable(unit_tests ${unit_sources})
    target_compile_options(unit_tests PRIVATE -O0)
    target_link_libraries(unit_tests PRIVATE fuzz_targets)
endif()
