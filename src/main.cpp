#include "cli/run.hpp"

int main(int argc, char** argv) {
    return bundle::run({argv + 1, argv + argc});
}
