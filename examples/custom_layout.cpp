// A data layout of your own: particles stored as one array of positions and one of velocities.

#include <yoke/yoke.hpp>

#include <algorithm>
#include <iostream>
#include <vector>

namespace {

/// What a task sees. `Span` is a `std::span` on the host and a `yoke::DeviceSpan` on a device.
template <class Span>
struct Particles {
    Span positions;
    Span velocities;
};

/// From these two members, Yoke allocates, copies, evicts and spills particles on every backend.
struct ParticleLayout {
    std::size_t count;

    [[nodiscard]] std::array<yoke::Part, 2> parts() const {
        return {yoke::Part::of<float>(count), yoke::Part::of<float>(count)};
    }

    template <class Buffers>
    [[nodiscard]] Particles<typename Buffers::template Span<float>> view(Buffers buffers) const {
        return {buffers.template span<float>(0, count), buffers.template span<float>(1, count)};
    }
};

/// A partition says where each child's parts start in the parent's, in bytes.
std::vector<yoke::Data<ParticleLayout>> split(const yoke::Data<ParticleLayout>& all, const yoke::Blocks& blocks) {
    std::vector<yoke::Piece<ParticleLayout>> pieces;
    for (const yoke::Range range : blocks.cut(all.layout().count)) {
        pieces.push_back({{range.count}, {range.first * sizeof(float), range.first * sizeof(float)}});
    }
    return all.partition(pieces);
}

void advance(float seconds, Particles<std::span<float>> particles) {
    for (std::size_t i = 0; i < particles.positions.size(); ++i) {
        particles.positions[i] += seconds * particles.velocities[i];
    }
}

} // namespace

int main() {
    constexpr std::size_t count = 100'000;
    std::vector<float> positions(count, 1);
    std::vector<float> velocities(count, 2);

    yoke::Runtime rt;
    const auto particles = rt.borrow(ParticleLayout{count}, {positions.data(), velocities.data()});
    const auto groups = split(particles, 8);
    for (int step = 0; step < 10; ++step) {
        for (const auto& group : groups) rt.submit(advance, 0.5F, yoke::read_write(group));
    }
    rt.wait();

    const bool ok = std::ranges::all_of(positions, [](float x) { return x == 11; });
    std::cout << count << " particles " << (ok ? "arrived" : "went astray") << '\n';
    return ok ? 0 : 1;
}
