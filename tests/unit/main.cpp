#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include "base/file.hpp"
#include "base/limits.hpp"
#include "fuzz/targets.hpp"

TEST_CASE("the fuzzers' seeds and findings are refused cleanly or accepted") {
    for (const auto& [name, target] : bundle::fuzz_targets()) {
        const auto inputs = bundle::files_in("testdata/fuzz/" + name);
        REQUIRE_MESSAGE(!inputs.empty(), "run the tests from the repository's root");
        for (const auto& input : inputs) {
            CAPTURE(input.string());
            CHECK_NOTHROW(target(bundle::read_file(input, bundle::mib)));
        }
    }
}
