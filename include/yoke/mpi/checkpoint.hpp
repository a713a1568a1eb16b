#pragma once

#include <yoke/mpi/cluster.hpp>

#include <filesystem>
#include <map>

namespace yoke::mpi {
namespace detail {
struct Manifest;
}

/// A checkpoint could not be written, or is missing, damaged, of another version or of other data.
class YOKE_API CheckpointError : public Error {
public:
    using Error::Error;
};

/// A set of distributed data, saved to and restored from a folder that all ranks can reach.
/// Every rank makes the same calls, and every rank throws if one does.
class YOKE_API Checkpoint {
public:
    Checkpoint(Cluster& cluster, std::filesystem::path folder) : cluster_{&cluster}, folder_{std::move(folder)} {}

    /// The name, any text, pairs the data with what was saved. Throws `UsageError` if it is taken.
    Checkpoint& add(const std::string& name, const Handle& data);
    Checkpoint& add(const std::string& name, const Tiling& matrix);

    /// Calls `Cluster::wait`, then replaces the folder's checkpoint, all at once. Data never written is left out.
    void save();
    /// Loads the data, for any number of ranks and any owners; sizes and tiles must be as they were saved. Returns
    /// false if the folder has no checkpoint. Everything is checked before any data is changed.
    [[nodiscard]] bool restore();

private:
    struct Item {
        std::string description;
        std::uint64_t count; ///< Of handles.
        std::function<Handle(std::uint64_t index)> handle;
    };

    Checkpoint& add(const std::string& name, Item item);
    /// Runs `step` and then `Cluster::wait`, so that every rank throws if it fails on one.
    void on_every_rank(const std::function<void()>& step);
    /// For each of the manifest's items, the one to load it into, or null.
    [[nodiscard]] std::vector<const Item*> pair_with(const detail::Manifest& manifest) const;

    Cluster* cluster_;
    std::filesystem::path folder_;
    std::map<std::string, Item> items_;
};

} // namespace yoke::mpi
