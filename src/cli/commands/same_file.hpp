#pragma once

#include <yoke/files.hpp>

#include <sys/stat.h>

namespace yoke::cli {

/// Unlike `std::filesystem::equivalent`, it answers for pipes and terminals too.
inline bool is_same_file(const std::string& a, const std::string& b) {
    struct stat first {};
    struct stat second {};
    return ::stat(a.c_str(), &first) == 0 && ::stat(b.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

inline void refuse_to_overwrite(const std::string& input, const std::string& output) {
    if (is_same_file(input, output)) throw FileError{output, 0, "this is an input too, so give -o another name"};
}

} // namespace yoke::cli
