#include <doctest/doctest.h>

#include <random>

#include "kubekey/artifact_name.hpp"
#include "registry/challenge.hpp"
#include "seed/naming.hpp"

using namespace bundle;

namespace {

Reference random_reference(std::mt19937& random) {
    const auto pick = [&](const Strings& options) { return options[random() % options.size()]; };
    Reference reference{.host = pick({"docker.io", "quay.io", "localhost", "h.test:5000", "[::1]:80"}),
                        .tag = pick({"v1", "1.10", "A_b-c.d", "1.4-amd64"})};
    Strings segments(2 + random() % 3);
    for (auto& segment : segments) segment = pick({"a", "kube", "x9"}) + pick({"", ".b", "_b", "__b", "--b"});
    reference.repository = join(segments, "/");
    return reference;
}

}  // namespace

TEST_CASE("Reference::parse gives each spelling its full name") {
    const std::pair<const char*, const char*> cases[] = {{"nginx", "docker.io/library/nginx:latest"},
                                                         {"index.docker.io/redis:7", "docker.io/library/redis:7"},
                                                         {"a/b:1", "docker.io/a/b:1"},
                                                         {"localhost/a", "localhost/a:latest"},
                                                         {"Host.Test:5000/a", "host.test:5000/a:latest"},
                                                         {"redis:5000", "docker.io/library/redis:5000"}};
    for (const auto& [text, full] : cases) CHECK(Reference::parse(text).str() == full);
    for (const auto* bad : {"", "a//b", "a/b:", "a/-b", "a/b@", "a/b___c", "h.test:99999/a", "a/b:.x"})
        CHECK_THROWS_AS(Reference::parse(bad), Error);
}

TEST_CASE("Digest::parse says what is wrong with a malformed digest") {
    CHECK_THROWS_WITH_AS(Digest::parse("md5:" + std::string(32, 'a')), "digest must start with sha256:", Error);
    CHECK_THROWS_WITH_AS(Digest::parse("sha256:abc"), "digest has 3 hex digits, expected 64", Error);
}

TEST_CASE("property: references and artifact names survive a round trip") {
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        auto reference = random_reference(random);
        const bool colon_form = reference.host == docker_hub && round % 2 == 0;
        const ArtifactName name{reference, Platform::parse(round % 3 == 0 ? "arm/v7" : "arm64"), colon_form};
        CAPTURE(name.str());
        const auto parsed = ArtifactName::parse(name.str()).value_or(ArtifactName{});
        REQUIRE((parsed.image == reference && parsed.platform == name.platform && parsed.colon_form == colon_form));
        if (round % 4 == 0) reference.digest = Digest::of(cat(round));
        REQUIRE(Reference::parse(reference.str()) == reference);
    }
}

TEST_CASE("the naming function follows each consumer") {
    const struct {
        const char *pulled_as, *registry, *space;
        Naming naming;
        const char* expected;
    } cases[] = {{"kubesphere/pause", "h", "", Naming::replace, "kubesphere/pause"},
                 {"kubesphere/pause", "h", "ns", Naming::replace, "ns/pause"},
                 {"library/redis", "h/ks", "", Naming::replace, "ks/library/redis"},
                 {"library/redis", "h", "ns", Naming::keep_library, "library/redis"},
                 {"kubesphere/ks-console", "h", "ns", Naming::prefix, "ns/kubesphere/ks-console"},
                 {"pause", "h", "", Naming::replace, "pause"}};
    for (const auto& row : cases)
        CHECK(Target::parse(row.registry, row.space)
                  .repository_of({.pulled_as = row.pulled_as, .naming = row.naming}) == row.expected);

    const Target rewriting{.rewrite = NamespaceRewrite{{"kubesphere"}, "lib"}};
    CHECK(rewriting.repository_of({.pulled_as = "kubesphere/pause", .consumer = "kubekey"}) == "lib/pause");
    CHECK(rewriting.repository_of({.pulled_as = "calico/cni", .consumer = "kubekey"}) == "lib/calico/cni");
    CHECK(rewriting.repository_of({.pulled_as = "kubesphere/ks-console", .consumer = "ks-installer"}) ==
          "kubesphere/ks-console");
}

TEST_CASE("property: a target name is a valid name below the target, with the same last segment and tag") {
    std::mt19937 random(2);
    for (int round = 0; round < 2000; ++round) {
        const auto source = random_reference(random);
        const auto target =
            Target::parse(round % 2 == 0 ? "h.test" : "http://h.test:1/a/b/", round % 3 == 0 ? "" : "ns");
        const auto name =
            Reference::parse(target.name_of({.source = source,
                                             .pulled_as = source.repository,
                                             .naming = round % 5 == 0 ? Naming::prefix : Naming::replace}));
        REQUIRE(name.name().starts_with(join_path({target.prefix(), target.space}) + '/'));
        REQUIRE((after_last(name.repository, '/') == after_last(source.repository, '/') && name.tag == source.tag));
    }
}

TEST_CASE("a challenge keeps the commas and colons inside its quotes") {
    const auto challenge =
        Challenge::parse(R"(Bearer realm="https://a/b", Service="r:cn:1",scope="repository:p/r:pull,push")");
    CHECK(challenge.scheme == "bearer");
    CHECK(challenge.parameter("service") == "r:cn:1");
    CHECK(challenge.parameter("scope") == "repository:p/r:pull,push");
}
