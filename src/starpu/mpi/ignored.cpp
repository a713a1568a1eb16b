// Hints that Yoke has no use for.

#include <starpu_mpi.h>
#include <starpu_mpi_lb.h>

void starpu_mpi_lb_init(const char* /*policy*/, starpu_mpi_lb_conf* /*conf*/) {}
void starpu_mpi_lb_shutdown() {}
void starpu_mpi_coop_sends_set_use(int /*use*/) {}
void starpu_mpi_coop_sends_data_handle_nb_sends(starpu_data_handle_t /*handle*/, int /*nb_sends*/) {}

int starpu_mpi_coop_sends_get_use() {
    return 0;
}
