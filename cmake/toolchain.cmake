# Compiler and linker settings for every target.

find_program(CCACHE ccache)
if(CCACHE)
    # With a base folder, checkouts in different places share their cache entries.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# A layer is compiled as one unit, which takes a third of the time, also for clang-tidy. The names in its files'
# anonymous namespaces must therefore differ.
option(CMAKE_UNITY_BUILD "Compile each layer as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Designated initializers leave out fields that keep their defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers)
# GCC 12 reports overlaps that do not exist inside std::string (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
add_compile_options($<$<BOOL:${BUNDLE_WERROR}>:-Werror> -ffunction-sections -fdata-sections -fstack-protector-strong)
add_compile_definitions(_GLIBCXX_ASSERTIONS ZLIB_CONST)
add_link_options(-Wl,--gc-sections)

if(BUNDLE_SANITIZE)
    set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
    add_compile_options(-fsanitize=${BUNDLE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${BUNDLE_SANITIZE})
endif()
if(BUNDLE_SANITIZE STREQUAL thread)
    add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)  # Asio's fences, in code that `serve` does not run
endif()
if(BUNDLE_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
