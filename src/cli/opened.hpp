#pragma once

#include "archive/reuse.hpp"
#include "cli/args.hpp"

namespace bundle {

/// The bundle that a command works on, with the bases that --reuse names behind it.
struct Opened {
    /// Opens the operand at `index`, or else the one bundle in the current folder. With --key, checks the
    /// signature.
    explicit Opened(const Args& args, Bundle::Check check = Bundle::Check::frame, std::size_t index = 0);

    const Lock& lock() const { return bundle.lock(); }

    Bundle bundle;
    Reuse bases;
    SourceChain blobs;
};

/// A bundle's lock, or a lock file.
Lock lock_in(const Path& path, const Args& args);

/// Refuses to overwrite a file of another kind: one that has content, but not `mark` near its start.
void spare_unless(const Path& output, std::string_view mark, std::string_view kind);
/// Refuses an output that is the input.
void spare_input(const Path& output, const Path& input);

/// "15 images, 20 files, 1 chart"
std::string contents_of(const Plan& plan);

}  // namespace bundle
