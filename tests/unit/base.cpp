#include <doctest/doctest.h>

#include <atomic>

#include "base/encoding.hpp"
#include "base/file.hpp"
#include "base/json.hpp"
#include "base/log.hpp"
#include "base/pool.hpp"
#include "base/process.hpp"
#include "base/version.hpp"
#include "base/yaml.hpp"

using namespace bundle;

TEST_CASE("version ranges mean what they mean to Helm") {
    const struct {
        const char *version, *range;
        bool holds;
    } cases[] = {{"1.10.0", "^1.2", true},
                 {"2.0.0", "^1.2", false},
                 {"0.3.0", "^0.2.1", false},
                 {"0.0.4", "^0.0.3", false},
                 {"1.2.9", "~1.2.3", true},
                 {"1.3.0", "~1.2.3", false},
                 {"v1.22.17", "<=1.22", true},
                 {"v1.22.17", ">1.22", false},
                 {"1.5.0", ">= 1.2, < 2", true},
                 {"2.3.9", "1 - 2.3", true},
                 {"3.0.0", "1.x || 3.x", true},
                 {"2.0.0-rc.1", "*", false},
                 {"2.0.0-rc.10", ">2.0.0-rc.9", true},
                 {"1.0.0+b", "1.0.0", true},
                 {"", "*", false}};
    for (const auto& row : cases)
        CHECK_MESSAGE(in_range(row.version, row.range) == row.holds, cat(row.version, " in ", row.range));
    CHECK_THROWS_AS(in_range("1.0.0", "newest"), Error);
}

TEST_CASE("sizes count in 1024s unless they say kB, MB or GB") {
    CHECK(parse_size("700M") == 700ULL << 20);
    CHECK(parse_size("1.5GiB") == 3ULL << 29);
    CHECK(parse_size("4GB") == 4'000'000'000);
    for (const auto* bad : {"", "M", "-1", "4X", "nan", "1e30"}) CHECK_FALSE(parse_size(bad));
    CHECK(human_size(999'950) == "1.0 MB");
}

TEST_CASE("foreign text cannot steer a terminal or leak a login") {
    CHECK(printable("a\x1b[2J\n注\xff") == "a?[2J?注\ufffd");
    CHECK(mask_userinfo("at http://u:p/w@host/x and https://host/a@b") ==
          "at http://***@host/x and https://host/a@b");
    CHECK(mask_userinfo("oci://host:5000/a@sha256:00") == "oci://host:5000/a@sha256:00");
    CHECK(shell_quote("robot$a'b") == "'robot$a'\\''b'");
}

TEST_CASE("a safe relative path has no way out") {
    CHECK(is_safe_relative("kube/v1..2/kubeadm"));
    for (const auto* bad : {"", "/a", "a/../b", "a//b", "./a", "a/", "a\\b", "a\nb"})
        CHECK_FALSE(is_safe_relative(bad));
}

TEST_CASE("YAML keeps scalars as typed, merges keys, and notices an unclosed quote") {
    const auto document = parse_yaml("a: &a {x: 1.10, y: 010}\nb: {<<: *a, y: ''}\nc:\n", "f").front();
    CHECK(document.at("B.x").text == "1.10");
    CHECK(document.at("b.y").quoted);
    CHECK((document["c"].present() && document["c"].is_null() && !document["d"].present()));
    CHECK_THROWS_WITH_AS(parse_yaml("a: \"x\nb: 2\n", "f"), "not valid YAML: a quote is opened and never closed",
                         Error);
}

TEST_CASE("JSON accessors refuse the wrong type") {
    const auto json = JsonView::parse(R"({"n": -1, "f": 1.9, "s": 7})", "it", Kind::input);
    CHECK_THROWS_AS(json["n"].number(), Error);
    CHECK_THROWS_AS(json["f"].number(), Error);
    CHECK_THROWS_AS(json["s"].text(), Error);
    CHECK(json["absent"]["deeper"].text().empty());
    CHECK(Json::object({{"b", 1}, {"a", Json::array(Strings{"\"\n"})}}).compact() == R"({"b":1,"a":["\"\n"]})");
}

TEST_CASE("the pool runs everything once, and stops at a failure") {
    std::atomic<std::size_t> sum = 0;
    parallel_for(1000, [] { return 7; }, [&](std::size_t index) { sum += index; });
    CHECK(sum == 499'500);
    sum = 0;
    CHECK_THROWS_AS(parallel_for(
                        1000, [] { return 1; },
                        [&](std::size_t) {
                            if (++sum == 3) throw Error(Kind::io, "stop");
                        }),
                    Error);
    CHECK(sum == 3);
}

TEST_CASE("a pulled stream passes on its producer's error, and can be dropped midway") {
    const auto failing = pull_from([](const ByteSink& out) {
        out("abc");
        throw Error(Kind::network, "cut");
    });
    CHECK_THROWS_WITH_AS(read_all(failing, 100, "it"), "cut", Error);
    const auto endless = pull_from([](const ByteSink& out) {
        for (;;) out("abc");
    });
    CHECK_THROWS_AS(read_all(endless, 100, "it"), Error);
}
