/* The memory and the cores that this process may use, within the limits of its batch job. */
#pragma once

/* The tightest limit of the process's control group (cgroup) and its ancestors, or infinity. `root`
 * is put before every path: "" for the running system, or a folder of mock files. */
double peri_cgroup_cpus(const char *root);   /* the quota over its period */
double peri_cgroup_memory(const char *root); /* in bytes */

double peri_usable_memory(void); /* bytes */

/* The same for each of so many processes that share the machine and the control group. */
double peri_shared_memory(int processes);

/* OMP_NUM_THREADS where that is set, else the cores of the affinity mask and the CPU quota. */
int peri_default_threads(void);

double peri_wall_seconds(void); /* from an arbitrary start */

/* The host and the CPU affinity of a process. Processes with equal ones compete for cores. */
typedef struct peri_affinity {
    char host[128], cores[128];
} peri_affinity;

peri_affinity peri_own_affinity(void);
