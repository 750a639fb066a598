#include "base/error.hpp"

#include <algorithm>
#include <cstring>

namespace bundle {

Error Error::about(std::string name) const {
    Error copy = *this;
    copy.item = std::move(name);
    return copy;
}

Error Error::retried(Retry how) const {
    Error copy = *this;
    copy.retry = how;
    return copy;
}

void Problems::add(Error error) {
    const std::lock_guard guard(mutex_);
    errors_.push_back(std::move(error));
}

bool Problems::attempt(const std::string& item, const std::function<void()>& work) {
    const auto keep = [&](const Error& error) { add(error.item.empty() ? error.about(item) : error); };
    try {
        work();
        return true;
    } catch (const Error& error) {
        if (error.kind == Kind::interrupted) throw;
        keep(error);
    } catch (const ErrorList& list) {
        std::ranges::for_each(list.errors, keep);
    }
    return false;
}

bool Problems::empty() const {
    const std::lock_guard guard(mutex_);
    return errors_.empty();
}

void Problems::raise() const {
    const std::lock_guard guard(mutex_);
    if (errors_.empty()) return;
    auto sorted = errors_;
    std::ranges::stable_sort(
        sorted, [](const Error& a, const Error& b) { return strverscmp(a.item.c_str(), b.item.c_str()) < 0; });
    throw ErrorList(std::move(sorted));
}

std::string_view name_of(Kind kind) {
    switch (kind) {
        case Kind::interrupted:
            return "interrupted";
        case Kind::input:
            return "input";
        case Kind::integrity:
            return "integrity";
        case Kind::auth:
            return "auth";
        case Kind::not_found:
            return "not_found";
        case Kind::refused:
            return "refused";
        case Kind::io:
            return "io";
        case Kind::network:
            return "network";
        case Kind::internal:
            break;
    }
    return "internal";
}

}  // namespace bundle
