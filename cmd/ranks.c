#include "ranks.h"

#include "base/machine.h"
#include "base/memory.h"
#include "console.h"

#include <stdlib.h>
#include <string.h>

static peri_comm *comm;

peri_status ranks_join(peri_error *error) {
    const peri_status status = peri_comm_open(&comm, console_log(false), error);
    if (!peri_is_root(comm))
        console_mute();
    return status;
}

int ranks_leave(int code) {
    peri_comm_broadcast(comm, &code, sizeof code);
    peri_comm_close();
    return code;
}

peri_comm *ranks_comm(void) {
    return comm;
}

/* The ranks on this host, or only those with the same cores. This one counts too. */
static int count_neighbours(bool same_cores) {
    const peri_affinity own = peri_own_affinity();
    size_t count;
    const peri_affinity *affinities = peri_comm_allgather(comm, &own, 1, sizeof own, &count);
    int sharing = 0;
    for (size_t i = 0; i < count; i++)
        sharing += strcmp(affinities[i].host, own.host) == 0 &&
                   (!same_cores || strcmp(affinities[i].cores, own.cores) == 0);
    return sharing > 1 ? sharing : 1;
}

int ranks_default_threads(void) {
    const int threads = peri_default_threads(), sharing = comm ? count_neighbours(true) : 1;
    if (getenv("OMP_NUM_THREADS"))
        return threads;
    return threads > sharing ? threads / sharing : 1;
}

double ranks_usable_memory(void) {
    return peri_comm_min(comm, peri_shared_memory(comm ? count_neighbours(false) : 1));
}

peri_status ranks_agree_on_kernels(const peri_kernels **kernels, peri_error *error) {
    static const char *const names[] = {"avx512", "avx2", "portable"};
    size_t own = 0;
    while (own + 1 < PERI_COUNT_OF(names) && strcmp(names[own], (*kernels)->name) != 0)
        own++;
    double plainest = (double)own;
    peri_comm_max(comm, &plainest, 1);
    PERI_TRY(peri_comm_status(comm, error));
    return peri_kernels_choose(names[(size_t)plainest], kernels, error);
}
