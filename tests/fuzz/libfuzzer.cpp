// The entry points of Clang's libFuzzer: fuzz_readers --reader=NAME [libFuzzer's options] [corpus...]

#include "readers.hpp"

#include <cstdint>
#include <iostream>

namespace {
const yoke::fuzz::Reader* chosen = nullptr;
}

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
    for (const yoke::fuzz::Reader& reader : yoke::fuzz::readers()) {
        if (*argc > 1 && (*argv)[1] == "--reader=" + std::string{reader.name}) chosen = &reader;
    }
    if (chosen) return 0;
    std::cerr << "The first argument is --reader=NAME, where NAME is a folder in tests/fuzz/seeds.\n";
    std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    accepts(*chosen, {reinterpret_cast<const char*>(data), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming)
