/* What this process may use of the machine, with a batch job's limits counted. */
#pragma once

double peri_usable_memory(void); /* bytes */

/* OMP_NUM_THREADS where that is set, else the cores of the affinity mask and the CPU quota. */
int peri_default_threads(void);

double peri_wall_seconds(void); /* from an arbitrary start */
