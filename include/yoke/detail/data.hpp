#pragma once

// The untyped side of data handles: what the templates hand to the compiled engine.

#include <yoke/layout.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace yoke {

/// How a task uses an operand.
enum class Mode : std::uint8_t { read, write, read_write, commute, reduce, scratch };

/// Whether the children of a partition share memory with each other, or borrowed data with other borrowed data.
enum class Overlap : std::uint8_t {
    none,
    ruled_out, ///< As `none`, but the caller vouches for it, which spares `partition` a search.
    read_only, ///< They may, and can only be read.
    unchecked, ///< They may, and can be written. Yoke does not order their tasks, nor keep the shared bytes coherent.
};

namespace detail {

class Engine;
struct DataState;

/// Counts the user's handles. Tasks hold plain pointers: the state is freed by a task that follows them all.
using DataPointer = std::shared_ptr<DataState>;

class YOKE_API AnyLayout {
public:
    AnyLayout() = default;
    AnyLayout(const AnyLayout&) = delete;
    AnyLayout& operator=(const AnyLayout&) = delete;
    virtual ~AnyLayout() = default;

    [[nodiscard]] virtual std::size_t part_count() const = 0;
    [[nodiscard]] virtual Part part(std::size_t index) const = 0;
};

template <Layout L>
class LayoutOf final : public AnyLayout {
public:
    explicit LayoutOf(L layout) : layout_{std::move(layout)} {}

    [[nodiscard]] std::size_t part_count() const override {
        if constexpr (yoke::part_count<L> == std::dynamic_extent) return layout_.parts().size();
        return yoke::part_count<L>;
    }
    [[nodiscard]] Part part(std::size_t index) const override { return layout_.parts()[index]; }
    [[nodiscard]] const L& get() const { return layout_; }

private:
    L layout_;
};

using LayoutPointer = std::shared_ptr<const AnyLayout>;

template <Layout L>
LayoutPointer erase_layout(L layout) {
    return std::make_shared<const LayoutOf<L>>(std::move(layout));
}

/// One copy of an operand, ready to be viewed.
struct Binding {
    const AnyLayout* layout;
    std::byte* const* parts;
    bool packed;

    template <Layout L, Space S, bool Writable>
    [[nodiscard]] decltype(auto) view() const {
        return static_cast<const LayoutOf<L>*>(layout)->get().view(Buffers<S, Writable>{parts, packed});
    }
};

/// Data and mode in one word: states are aligned to a cache line, which leaves the low bits free.
class Operand {
public:
    Operand() = default;
    Operand(DataState* data, Mode mode)
        : bits_{reinterpret_cast<std::uintptr_t>(data) | static_cast<std::uintptr_t>(mode)} {}

    [[nodiscard]] DataState* data() const {
        return reinterpret_cast<DataState*>(bits_ & ~mode_mask); // NOLINT(performance-no-int-to-ptr)
    }
    [[nodiscard]] Mode mode() const { return static_cast<Mode>(bits_ & mode_mask); }

    /// Whether the task needs the current contents.
    [[nodiscard]] bool reads() const {
        return mode() == Mode::read || mode() == Mode::read_write || mode() == Mode::commute;
    }
    [[nodiscard]] bool writes() const { return mode() != Mode::read && mode() != Mode::scratch; }

private:
    static constexpr std::uintptr_t mode_mask = 7;
    std::uintptr_t bits_;
};

struct AnyPiece {
    LayoutPointer layout;
    std::vector<std::size_t> offsets;
    std::optional<std::vector<std::byte*>> addresses = std::nullopt; ///< In place of the offsets.
};

/// Throws `UsageError` for an empty handle.
YOKE_API const AnyLayout& layout_of(const DataState* data);
YOKE_API std::byte* host_address(const DataState* data, std::size_t part);
YOKE_API std::vector<DataPointer> partition(const DataPointer& parent, std::vector<AnyPiece> pieces, Overlap overlap);

} // namespace detail
} // namespace yoke
