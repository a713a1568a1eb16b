#include "session.hpp"

#include <chrono>
#include <thread>

using namespace yoke::starpu;

namespace {
const auto load_time = std::chrono::steady_clock::now();
}

double starpu_timing_now() {
    return std::chrono::duration<double, std::micro>{std::chrono::steady_clock::now() - load_time}.count();
}

double starpu_timing_timespec_to_us(timespec* time) {
    return static_cast<double>(time->tv_sec) * 1e6 + static_cast<double>(time->tv_nsec) * 1e-3;
}

double starpu_timing_timespec_delay_us(timespec* start, timespec* end) {
    timespec delay{end->tv_sec - start->tv_sec, end->tv_nsec - start->tv_nsec};
    return starpu_timing_timespec_to_us(&delay);
}

void starpu_sleep(float seconds) {
    std::this_thread::sleep_for(std::chrono::duration<float>{seconds});
}

char* starpu_getenv(const char* variable) {
    return std::getenv(variable);
}

int starpu_getenv_number_default(const char* variable, int otherwise) {
    return or_abort([&] { return number_from_environment(variable).value_or(otherwise); });
}

int starpu_getenv_number(const char* variable) {
    return starpu_getenv_number_default(variable, -1);
}

void starpu_srand48(long seed) {
    srand48(or_abort([] { return std::optional<long>{number_from_environment("STARPU_RAND_SEED")}; }).value_or(seed));
}

double starpu_drand48() {
    return drand48();
}

long starpu_lrand48() {
    return lrand48();
}

uint32_t starpu_hash_crc32c_be_n(const void* input, size_t size, uint32_t crc) {
    constexpr std::uint32_t castagnoli = 0x1edc6f41;
    for (const std::uint8_t byte : std::span{static_cast<const std::uint8_t*>(input), size}) {
        crc ^= std::uint32_t{byte} << 24;
        for (int bit = 0; bit < CHAR_BIT; ++bit) crc = crc << 1 ^ (crc >> 31) * castagnoli;
    }
    return crc;
}

uint32_t starpu_hash_crc32c_be(uint32_t input, uint32_t crc) {
    return starpu_hash_crc32c_be_n(&input, sizeof input, crc);
}
