#pragma once

#include <memory>

namespace bundle {

template <auto Free>
struct FreeWith {
    void operator()(auto* handle) const { Free(handle); }
};

/// Owns a C library's handle.
template <class Handle, auto Free>
using Owner = std::unique_ptr<Handle, FreeWith<Free>>;

}  // namespace bundle
