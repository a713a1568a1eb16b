#include <yoke/codelet.hpp>

#include <mutex>
#include <set>

namespace yoke {

Name::Name(std::string_view text) {
    static std::mutex mutex;
    // Never destroyed, as a static runtime may run named tasks while the process exits.
    static auto& names = *new std::set<std::string, std::less<>>;
    const std::scoped_lock lock{mutex};
    const auto found = names.find(text);
    text_ = &*(found != names.end() ? found : names.emplace(text).first);
}

} // namespace yoke
