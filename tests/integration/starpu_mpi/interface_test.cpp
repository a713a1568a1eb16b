#include "ranks.hpp"

#include <cstring>

namespace yoke::test {
namespace {

/// A custom interface whose size changes, and whose memory Yoke does not know.
struct TextInterface {
    std::string* text;
};

std::string& text_in(void* interface) {
    return *static_cast<TextInterface*>(interface)->text;
}

std::string& text_of(starpu_data_handle_t handle) {
    return text_in(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM));
}

int pack_text(starpu_data_handle_t handle, unsigned node, void** bytes, starpu_ssize_t* count) {
    const std::string& text = text_of(handle);
    *bytes = reinterpret_cast<void*>(starpu_malloc_on_node_flags(node, text.size(), 0));
    *count = static_cast<starpu_ssize_t>(text.copy(static_cast<char*>(*bytes), text.size()));
    return 0;
}

int unpack_text(starpu_data_handle_t handle, unsigned node, void* bytes, std::size_t count) {
    text_of(handle).assign(static_cast<const char*>(bytes), count);
    starpu_free_on_node_flags(node, reinterpret_cast<std::uintptr_t>(bytes), count, 0);
    return 0;
}

/// Every other one of the first six letters. A shorter text has no datatype.
int allocate_odd_letters(starpu_data_handle_t handle, MPI_Datatype* type) {
    if (text_of(handle).size() < 6) return -1;
    MPI_Type_vector(3, 1, 2, MPI_CHAR, type);
    return MPI_Type_commit(type);
}

class Interfaces : public Ranks {
protected:
    starpu_data_handle_t text(std::string contents, int owner) {
        TextInterface interface {
            &texts_.emplace_back(std::move(contents))
        };
        starpu_data_register(&handles.emplace_back(), STARPU_MAIN_RAM, &interface, &ops);
        starpu_mpi_data_register(handles.back(), next_tag++, owner);
        return handles.back();
    }

    starpu_data_interface_ops ops{
        .register_data_handle =
            [](starpu_data_handle_t handle, int /*home*/, void* interface) {
                std::memcpy(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM), interface,
                            sizeof(TextInterface));
            },
        .to_pointer = [](void* interface, unsigned /*node*/) -> void* { return text_in(interface).data(); },
        .interfaceid = STARPU_UNKNOWN_INTERFACE_ID,
        .interface_size = sizeof(TextInterface),
        .pack_data = &pack_text,
        .unpack_data = &unpack_text};

private:
    std::deque<std::string> texts_;
};

TEST_F(Interfaces, ArePackedAtTheSizeThatTheyHaveByThen) {
    static starpu_codelet append =
        codelet_of([](void** buffers, void* /*argument*/) { text_in(buffers[0]) += text_in(buffers[1]); });
    auto* whole = text("", 0);
    std::string expected;
    for (const std::string& piece : {std::string{}, std::string{"short"}, std::string(many, 'x')}) {
        EXPECT_EQ(starpu_mpi_task_insert(world, &append, STARPU_RW, whole, STARPU_R, text(rank == 0 ? piece : "old", 0),
                                         STARPU_EXECUTE_ON_NODE, last, 0),
                  0);
        expected += piece;
    }
    starpu_mpi_data_migrate(world, whole, 1);
    starpu_mpi_get_data_on_all_nodes_detached(world, whole);
    EXPECT_EQ(starpu_mpi_wait_for_all(world), 0);
    EXPECT_EQ(text_of(whole), expected);
}

TEST_F(Interfaces, TravelAsTheirDatatypeWhileTheyHaveOne) {
    const auto pass = [&](const std::string& sent, const std::string& overwritten) {
        auto* received = text(overwritten, rank);
        EXPECT_EQ(starpu_mpi_isend_detached(text(sent, rank), next(), 0, world, nullptr, nullptr), 0);
        EXPECT_EQ(starpu_mpi_recv(received, previous(), 0, world, MPI_STATUS_IGNORE), 0);
        return text_of(received);
    };
    const auto release = [](MPI_Datatype* type) { MPI_Type_free(type); };
    EXPECT_EQ(starpu_mpi_datatype_register(local(0), &allocate_odd_letters, release), -EINVAL);
    EXPECT_EQ(starpu_mpi_datatype_register(text("", 0), &allocate_odd_letters, release), 0);
    EXPECT_EQ(pass("abcdef", "......"), "a.c.e.");
    EXPECT_EQ(pass("abc", "."), "abc");
    EXPECT_EQ(starpu_mpi_interface_datatype_unregister(ops.interfaceid), 0);
    EXPECT_EQ(pass("abcdef", "......"), "abcdef");
}

TEST_F(Interfaces, ThatCannotTravelFailAtBothEnds) {
    ops.pack_data = nullptr;
    auto* data = text("mine", 0);
    EXPECT_EQ(starpu_mpi_get_data_on_node_detached(world, data, 1, nullptr, nullptr), 0);
    EXPECT_EQ(starpu_mpi_wait_for_all(world) != 0, rank <= 1);
    starpu_data_unregister_no_coherency(data);
    handles.clear();
}

TEST_F(Interfaces, ThatAreMatricesMayHaveDifferentStrides) {
    static std::array<int, 6> padded{1, 2, -1, 3, 4, -1};
    auto*& matrix = handles.emplace_back();
    starpu_matrix_data_register(&matrix, rank == 0 ? STARPU_MAIN_RAM : -1,
                                reinterpret_cast<std::uintptr_t>(padded.data()), rank == 0 ? 3 : 2, 2, 2, sizeof(int));
    starpu_mpi_data_register(matrix, 0, 0);
    EXPECT_EQ(starpu_mpi_get_data_on_node(world, matrix, 1), 0);
    if (rank != 1) return;
    const auto* packed = reinterpret_cast<const int*>(starpu_matrix_get_local_ptr(matrix));
    EXPECT_EQ(std::vector(packed, packed + 4), (std::vector{1, 2, 3, 4}));
}

} // namespace
} // namespace yoke::test
