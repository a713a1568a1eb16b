// Hints that Yoke has no use for, and the checkpoints that it refuses.

#include <starpu_mpi.h>
#include <starpu_mpi_lb.h>

namespace {

int refuse_checkpoints() {
    fputs("yoke-starpu: checkpoints are not supported, so nothing is saved\n", stderr);
    return -ENOSYS;
}

} // namespace

void starpu_mpi_lb_init(const char* /*policy*/, starpu_mpi_lb_conf* /*conf*/) {}
void starpu_mpi_lb_shutdown() {}
void starpu_mpi_coop_sends_set_use(int /*use*/) {}
void starpu_mpi_coop_sends_data_handle_nb_sends(starpu_data_handle_t /*handle*/, int /*nb_sends*/) {}

int starpu_mpi_coop_sends_get_use() {
    return 0;
}

int starpu_mpi_checkpoint_init() {
    return refuse_checkpoints();
}

int starpu_mpi_checkpoint_shutdown() {
    return refuse_checkpoints();
}

int starpu_mpi_checkpoint_template_create(starpu_mpi_checkpoint_template_t* /*plan*/, int /*id*/, int /*domain*/) {
    return refuse_checkpoints();
}

int starpu_mpi_checkpoint_template_add_entry(starpu_mpi_checkpoint_template_t* /*plan*/, ...) {
    return refuse_checkpoints();
}

int starpu_mpi_checkpoint_template_freeze(starpu_mpi_checkpoint_template_t* /*plan*/) {
    return refuse_checkpoints();
}

int starpu_mpi_checkpoint_template_submit(starpu_mpi_checkpoint_template_t /*plan*/, int /*prio*/) {
    return refuse_checkpoints();
}
