#include "base/process.hpp"
#include "fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const auto target = bundle::fuzz_targets().at(bundle::environment("BUNDLE_FUZZ_TARGET"));
    target({data, size});
    return 0;
}
