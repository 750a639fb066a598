#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace bundle {

class Sha256 {
public:
    using Bytes = std::array<char, 32>;
    Sha256();
    void update(std::string_view bytes);
    /// Ends the hash; the object is then of no further use.
    Bytes finish();

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace bundle
