#pragma once

#include "oci/platform.hpp"
#include "oci/reference.hpp"

namespace bundle {

/// An image's name in a KubeKey artifact: HOST/NS/NAME:TAG-ARCH in the slash form, NS:NAME:TAG-ARCH in the colon
/// form.
struct ArtifactName {
    /// Nothing if the name has no architecture at its end, as in a plain OCI archive.
    static std::optional<ArtifactName> parse(const std::string& text);
    std::string str() const;

    Reference image;
    Platform platform;
    bool colon_form = false;
};

}  // namespace bundle
