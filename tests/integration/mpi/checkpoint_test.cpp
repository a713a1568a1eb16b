#include "world.hpp"

#include <unistd.h>

#include <fstream>

namespace yoke::test {
namespace {

namespace fs = std::filesystem;

struct Checkpoints : testing::Test {
    Checkpoints() = default;
    Checkpoints(const Checkpoints&) = delete;
    Checkpoints& operator=(const Checkpoints&) = delete;
    ~Checkpoints() override {
        on_one_rank([&] { fs::remove_all(folder); });
    }

    static void on_one_rank(const std::function<void()>& action) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank() == 0) action();
        MPI_Barrier(MPI_COMM_WORLD);
    }

    const fs::path folder = fs::temp_directory_path() /
                            ("yoke checkpoint " + std::to_string(World::total(static_cast<unsigned>(getpid()))));
    const std::string odd_name = "../a \"step\"\n";
};

TEST_F(Checkpoints, AreRestoredOnAnotherNumberOfRanks) {
    {
        World world;
        const auto a = world.tiled_matrix<double>(50, 41, 12);
        const auto step = world.number(1, world.last());
        mpi::Checkpoint checkpoint{world, folder};
        checkpoint.add("a", a).add(odd_name, step).add("unwritten", world.vector<int>(4, 0));
        EXPECT_FALSE(checkpoint.restore());
        checkpoint.save();
        generate(world, a);
        world.submit(add, 1, read_write(step));
        checkpoint.save();
        EXPECT_EQ(std::distance(fs::directory_iterator{folder}, {}), 2); // the manifest and one generation
    }
    MPI_Comm fewer = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &fewer);
    {
        mpi::Cluster cluster{fewer, {}, machine(1)};
        const auto a = cluster.tiled_matrix<double>(50, 41, 12);
        const auto step = cluster.scalar<int>(0);
        EXPECT_TRUE(mpi::Checkpoint(cluster, folder).add(odd_name, step).add("a", a).restore());
        EXPECT_EQ(*cluster.acquire(read(step)), 2);
        EXPECT_TRUE(is_generated(cluster, a));
    }
    MPI_Comm_free(&fewer);
}

TEST_F(Checkpoints, ThatAreDamagedOrDoNotFitChangeNothing) {
    World world;
    const auto a = world.tiled_matrix<double>(40, 40, 8);
    mpi::Checkpoint checkpoint{world, folder};
    generate(world, a);
    checkpoint.add("a", a).save();
    generate(world, a, 0.5);
    const auto refuses = [](mpi::Checkpoint& from, const std::string& words) {
        return throws<mpi::CheckpointError>([&] { std::ignore = from.restore(); }, {words});
    };
    EXPECT_TRUE(refuses(mpi::Checkpoint(world, folder).add("b", a), "no data named \"b\""));
    EXPECT_TRUE(refuses(mpi::Checkpoint(world, folder).add("a", world.tiled_matrix<double>(40, 40, 10)), "8 by 8"));

    const fs::path data = folder / "generation-1" / "rank-0.data";
    on_one_rank([&] { std::fstream{data}.seekp(100).put('x'); });
    EXPECT_TRUE(refuses(checkpoint, "damaged"));
    on_one_rank([&] { fs::resize_file(data, fs::file_size(data) - 1); });
    EXPECT_TRUE(refuses(checkpoint, "damaged"));
    on_one_rank([&] { fs::remove(data); });
    EXPECT_TRUE(refuses(checkpoint, "rank-0.data"));
    on_one_rank([&] { std::ofstream{folder / "yoke-checkpoint"} << "yoke-checkpoint 2\n"; });
    EXPECT_TRUE(refuses(checkpoint, "version 2"));
    EXPECT_TRUE(is_generated(world, a, 0.5));
}

TEST_F(Checkpoints, OfVersionOneAreStillRestored) {
    on_one_rank([&] {
        const fs::path samples = YOKE_SAMPLES;
        fs::create_directories(folder / "generation-1");
        fs::copy_file(samples / "checkpoint_manifest/version-1", folder / "yoke-checkpoint");
        fs::copy_file(samples / "checkpoint_data/version-1", folder / "generation-1/rank-0.data");
    });
    World world;
    const auto primes = world.vector<int>(3, world.last());
    const auto step = world.scalar<int>(0);
    EXPECT_TRUE(mpi::Checkpoint(world, folder).add("primes", primes).add("step", step).restore());
    EXPECT_EQ(world.value(world.sum_on(0, primes)), 2 + 3 + 5);
    EXPECT_EQ(world.value(step), 42);
}

TEST_F(Checkpoints, DoNotTakeAFileOfAnEarlierOne) {
    World world;
    const auto x = world.number(1, 0);
    mpi::Checkpoint checkpoint{world, folder};
    checkpoint.add("x", x).save();
    on_one_rank([&] { fs::copy_file(folder / "generation-1" / "rank-0.data", folder / "backup"); });
    checkpoint.save();
    on_one_rank([&] { fs::rename(folder / "backup", folder / "generation-2" / "rank-0.data"); });
    EXPECT_TRUE(throws<mpi::CheckpointError>([&] { std::ignore = checkpoint.restore(); }, {"damaged"}));
}

TEST_F(Checkpoints, AFailedSaveLeavesTheLastOne) {
    World world;
    const auto x = world.number(1, world.last());
    mpi::Checkpoint checkpoint{world, folder};
    checkpoint.add("x", x).save();
    world.submit(fail, read_write(x));
    for (int attempt = 0; attempt < 2; ++attempt) {
        EXPECT_TRUE(throws<std::runtime_error>([&] { checkpoint.save(); }, {"boom"}));
    }
    EXPECT_TRUE(throws<mpi::CheckpointError>([&] { checkpoint.save(); }, {"boom"}));
    EXPECT_FALSE(fs::exists(folder / "generation-2")) << "each attempt removes what the one before left";
    EXPECT_TRUE(checkpoint.restore());
    {
        const auto guard = world.acquire(read(x));
        EXPECT_EQ(*guard, 1);
        EXPECT_TRUE(throws<Error>([&] { std::ignore = checkpoint.restore(); }, {"guard"}));
    }
    EXPECT_TRUE(throws<mpi::CheckpointError>([&] { mpi::Checkpoint{world, folder / "yoke-checkpoint" / "x"}.save(); }));
}

} // namespace
} // namespace yoke::test
