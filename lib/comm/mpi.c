/* The transport of periapse-mpi, and the only file that calls MPI. */
#include "comm/transport.h"

#include <limits.h>
#include <mpi.h>
#include <string.h>

static const peri_log *fatal_log;
static int own_rank;

static void abort_job(const char *why) {
    peri_logf(fatal_log, PERI_WARNING, "rank %d ends the job: %s", own_rank, why);
    (void)MPI_Abort(MPI_COMM_WORLD, PERI_FAILED);
}

static void check(int code) {
    if (code == MPI_SUCCESS)
        return;
    char why[MPI_MAX_ERROR_STRING] = "MPI has failed";
    int length;
    (void)MPI_Error_string(code, why, &length);
    abort_job(why);
}

static int counted(size_t count) {
    if (count > INT_MAX)
        abort_job("a message is too long for MPI");
    return (int)count;
}

static void finalize(void) {
    (void)MPI_Finalize(); /* all results are on disk by now */
}

/* NOLINTBEGIN(performance-no-int-to-ptr): that is how MPI spells MPI_IN_PLACE. */

static void reduce(int64_t *values, size_t count, peri_reduction how) {
    if (how != PERI_REDUCE_PREFIX_SUM) {
        check(MPI_Allreduce(MPI_IN_PLACE, values, counted(count), MPI_INT64_T,
                            how == PERI_REDUCE_MAX ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD));
        return;
    }
    check(MPI_Exscan(MPI_IN_PLACE, values, counted(count), MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD));
    if (own_rank == 0) /* where MPI leaves it undefined */
        memset(values, 0, count * sizeof *values);
}

static void broadcast(int from, void *bytes, size_t count) {
    check(MPI_Bcast(bytes, counted(count), MPI_BYTE, from, MPI_COMM_WORLD));
}

/* MPI counts in int, so whole items reach further than bytes would. */
static MPI_Datatype item_of(size_t size) {
    MPI_Datatype item;
    check(MPI_Type_contiguous(counted(size), MPI_BYTE, &item));
    check(MPI_Type_commit(&item));
    return item;
}

static void allgather(void *all, size_t size, const int *counts, const int *starts) {
    MPI_Datatype item = item_of(size);
    check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, counts, starts, item,
                         MPI_COMM_WORLD));
    check(MPI_Type_free(&item));
}

/* NOLINTEND(performance-no-int-to-ptr) */

static void gather(const void *mine, void *all, size_t size, const int *counts, const int *starts) {
    MPI_Datatype item = item_of(size);
    check(MPI_Gatherv(mine, counts[own_rank], item, all, counts, starts, item, 0, MPI_COMM_WORLD));
    check(MPI_Type_free(&item));
}

static void transpose(const void *mine, void *received, size_t size) {
    check(MPI_Alltoall(mine, counted(size), MPI_BYTE, received, counted(size), MPI_BYTE,
                       MPI_COMM_WORLD));
}

static void alltoall(const void *mine, const int *counts, const int *starts, void *received,
                     const int *received_counts, const int *received_starts, size_t size) {
    MPI_Datatype item = item_of(size);
    check(MPI_Alltoallv(mine, counts, starts, item, received, received_counts, received_starts,
                        item, MPI_COMM_WORLD));
    check(MPI_Type_free(&item));
}

static void send_to(int to, const void *bytes, size_t count) {
    check(MPI_Send(bytes, counted(count), MPI_BYTE, to, 0, MPI_COMM_WORLD));
}

static bool probe(int *from, size_t *count) {
    int waits = 0, length = 0;
    MPI_Status status;
    check(MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &waits, &status));
    if (!waits)
        return false;
    check(MPI_Get_count(&status, MPI_BYTE, &length));
    *from = status.MPI_SOURCE;
    *count = (size_t)length;
    return true;
}

static void receive_from(int from, void *bytes, size_t count) {
    check(MPI_Recv(bytes, counted(count), MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

const peri_transport *peri_transport_open(const peri_log *log, int *rank, int *size) {
    static const peri_transport mpi = {finalize,  reduce,   broadcast, allgather, gather,
                                       transpose, alltoall, send_to,   probe,     receive_from};
    int provided;
    fatal_log = log;
    check(MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided));
    check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(MPI_COMM_WORLD, &own_rank));
    check(MPI_Comm_size(MPI_COMM_WORLD, size));
    if (provided < MPI_THREAD_SERIALIZED)
        abort_job("this MPI allows no threads; load one that has MPI_THREAD_SERIALIZED");
    *rank = own_rank;
    return &mpi;
}
