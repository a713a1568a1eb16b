/* A program in strict C99 that includes nothing else: it sums the squares of a partitioned vector by a reduction. */

#include <starpu.h>
#include <starpu_cublas_v2.h>
#include <starpu_cusolver.h>

static long* long_in(void* buffer) {
    return (long*)STARPU_VARIABLE_GET_PTR(buffer);
}

static void add_powers(void* buffers[], void* cl_arg) {
    const int* values = (const int*)STARPU_VECTOR_GET_PTR(buffers[0]);
    int exponent = 0;
    starpu_codelet_unpack_args(cl_arg, &exponent);
    for (size_t index = 0; index < STARPU_VECTOR_GET_NX(buffers[0]); ++index) {
        *long_in(buffers[1]) += exponent == 2 ? values[index] * values[index] : values[index];
    }
}

static void clear(void* buffers[], STARPU_ATTRIBUTE_UNUSED void* cl_arg) {
    *long_in(buffers[0]) = 0;
}

static void combine(void* buffers[], STARPU_ATTRIBUTE_UNUSED void* cl_arg) {
    *long_in(buffers[0]) += *long_in(buffers[1]);
}

static void count(void* counter) {
    STARPU_ATOMIC_ADD((int*)counter, 1);
}

static struct starpu_perfmodel model = {.type = STARPU_HISTORY_BASED, .symbol = "powers"};
static struct starpu_codelet powers = {
    .cpu_funcs = {add_powers}, .nbuffers = 2, .modes = {STARPU_R, STARPU_REDUX}, .model = &model};
static struct starpu_codelet clearing = {.cpu_funcs = {clear}, .nbuffers = 1, .modes = {STARPU_W}};
static struct starpu_codelet combining = {
    .cpu_funcs = {combine}, .nbuffers = 2, .modes = {STARPU_RW | STARPU_COMMUTE, STARPU_R}};

int main(void) {
    enum { length = 100, blocks = 7 };
    struct starpu_data_filter filter = {.filter_func = starpu_vector_filter_block, .nchildren = blocks};
    struct starpu_task last = STARPU_TASK_INITIALIZER;
    starpu_data_handle_t vector = NULL;
    starpu_data_handle_t sum = NULL;
    int* values = NULL;
    long total = 0;
    int callbacks = 0;
    int exponent = 2;

    STARPU_CHECK_RETURN_VALUE(starpu_init(NULL), "starpu_init");
    STARPU_CHECK_RETURN_VALUE(starpu_malloc((void**)&values, length * sizeof *values), "starpu_malloc");
    for (int index = 0; index < length; ++index) values[index] = index + 1;
    starpu_vector_data_register(&vector, STARPU_MAIN_RAM, (uintptr_t)values, length, sizeof *values);
    starpu_variable_data_register(&sum, STARPU_MAIN_RAM, (uintptr_t)&total, sizeof total);
    starpu_data_set_reduction_methods(sum, &combining, &clearing);
    starpu_data_partition(vector, &filter);

    for (unsigned block = 0; block < blocks; ++block) {
        const int status =
            starpu_task_insert(&powers, STARPU_R, starpu_data_get_child(vector, block), STARPU_REDUX, sum, STARPU_VALUE,
                               &exponent, sizeof exponent, STARPU_CALLBACK_WITH_ARG_NFREE, count, &callbacks, 0);
        STARPU_CHECK_RETURN_VALUE(status, "block %u", block);
    }
    last.callback_func = count;
    last.callback_arg = &callbacks;
    STARPU_CHECK_RETURN_VALUE(starpu_task_submit(&last), "starpu_task_submit");
    STARPU_CHECK_RETURN_VALUE(starpu_task_wait_for_all(), "starpu_task_wait_for_all");

    starpu_task_clean(&last);
    starpu_data_unpartition(vector, STARPU_MAIN_RAM);
    starpu_data_unregister(vector);
    starpu_data_unregister(sum);
    starpu_free_noflag(values, length * sizeof *values);
    starpu_shutdown();
    STARPU_ASSERT_MSG(total == length * (length + 1) * (2 * length + 1) / 6, "the total is %ld", total);
    STARPU_ASSERT(callbacks == blocks + 1);
    return EXIT_SUCCESS;
}
