#pragma once

#include "archive/bundle.hpp"

namespace bundle {

struct Verdict {
    std::vector<Error> faults;  // each names the volume, and the images and files that it affects
    std::set<Digest> damaged;
};

/// Checks every byte of the bundle.
Verdict verify_bundle(Bundle& bundle);

/// The whole tar from start to end, each blob checked as it passes. The frame must have been checked.
void stream_bundle(Bundle& bundle, const ByteSink& out);

}  // namespace bundle
