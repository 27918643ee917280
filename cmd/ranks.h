/* The program as one of the ranks of an MPI job. Alone, all of this comes to nothing. */
#pragma once

#include "sim/simulation.h"

/* Silences all ranks but the root. Leave also after a failure. */
peri_status ranks_join(peri_error *error);

/* Returns the root's exit code. */
int ranks_leave(int code);

peri_comm *ranks_comm(void);

/* The cores that this rank may use, less those of the ranks that may use the same. */
int ranks_default_threads(void);

/* The least that any rank has, where those on a node share its memory evenly. */
double ranks_usable_memory(void);

/* Lowers `kernels` to a set that every rank has. */
peri_status ranks_agree_on_kernels(const peri_kernels **kernels, peri_error *error);
