#include "library.hpp"

#include <yoke/error.hpp>

#include <dlfcn.h>
#include <fmt/format.h>

#include <type_traits>

namespace yoke::upmem {

// With the SDK's headers, the compiler checks each signature against theirs.
#ifdef YOKE_UPMEM_SDK_HEADERS
#define YOKE_CHECK_SIGNATURE(name) static_assert(std::is_same_v<decltype(Library::name), decltype(&::name)>)
#else
#define YOKE_CHECK_SIGNATURE(name)
#endif
#define YOKE_BIND(name)                                                                                                \
    YOKE_CHECK_SIGNATURE(name);                                                                                        \
    bind(library.name, #name)

Library open_sdk(const std::string& path) {
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL); // its own plug-ins call back into it
    if (!handle) throw DeviceError{fmt::format("the UPMEM SDK cannot be loaded: {}", dlerror())};
    const auto bind = [&]<class Function>(Function*& function, const char* name, bool required = true) {
        function = reinterpret_cast<Function*>(dlsym(handle, name));
        if (required && !function) throw DeviceError{fmt::format("{} is not the UPMEM SDK: it has no {}", path, name)};
    };

    Library library{};
    YOKE_BIND(dpu_alloc);
    YOKE_BIND(dpu_free);
    YOKE_BIND(dpu_get_nr_ranks);
    YOKE_BIND(dpu_set_dpu_iterator_from);
    YOKE_BIND(dpu_set_dpu_iterator_next);
    YOKE_BIND(dpu_load_from_memory);
    YOKE_BIND(dpu_get_symbol);
    YOKE_BIND(dpu_prepare_xfer);
    YOKE_BIND(dpu_push_xfer_symbol);
    YOKE_BIND(dpu_copy_to_symbol);
    YOKE_BIND(dpu_launch);
    YOKE_BIND(dpu_reset_dpu);
    // Releases differ in whether the first exists, and in whether the second's result is const.
    bind(library.dpu_alloc_ranks, "dpu_alloc_ranks", false);
    bind(library.dpu_error_to_string, "dpu_error_to_string");
    return library;
}

} // namespace yoke::upmem
