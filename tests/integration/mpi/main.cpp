#include <gtest/gtest.h>
#include <mpi.h>

int main(int argc, char** argv) {
    GTEST_FLAG_SET(brief, true);
    testing::InitGoogleTest(&argc, argv);
    // The tests of `Process` start MPI in their own ways.
    if (GTEST_FLAG_GET(filter).starts_with("Process.")) return RUN_ALL_TESTS();

    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (GTEST_FLAG_GET(filter) == "*") GTEST_FLAG_SET(filter, "-Process.*");
    const int status = RUN_ALL_TESTS();
    MPI_Finalize();
    return status;
}
