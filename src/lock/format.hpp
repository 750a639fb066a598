#pragma once

#include "lock/lock.hpp"

namespace bundle {

inline constexpr const char* lock_kind = "bundle-lock";
inline constexpr const char* receipt_kind = "bundle-receipt";

// Locks and receipts as JSON. docs/format.md describes them.

std::string write_lock(const Lock& lock);
/// Checks everything that later code relies on. Failures are of the kind given and name `what`.
Lock read_lock(std::string_view text, const std::string& what, Kind kind);

/// `place` says where the blobs are, for the reader's eyes.
std::string write_receipt(const Holdings& holdings, const std::string& place);
Holdings read_receipt(std::string_view text, const std::string& what);

bool is_lock(std::string_view text);
bool is_receipt(std::string_view text);

Json to_json(const Summary& summary);

}  // namespace bundle
