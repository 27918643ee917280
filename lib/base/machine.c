#include "base/machine.h"

#include "base/text.h"
#include "base/vec3.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* The files are described in cgroups(7), proc_pid_mountinfo(5) and the kernel's sched-bwc.rst. */
enum { PATH_SIZE = 4096, LINE_SIZE = 3 * PATH_SIZE }; /* the widths in sscanf are PATH_SIZE - 1 */

typedef struct controller {
    const char *name;
    const char *v1_limit, *v1_period, *v2_limit; /* file names; only the CPU has a period */
} controller;

static FILE *open_in(const char *folder, const char *name) {
    char path[LINE_SIZE + PATH_SIZE];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "r")
                                                                                 : NULL;
}

/* Reads "LIMIT" or "QUOTA PERIOD". "max", -1 and a missing file all mean that there is no limit. */
static double read_limit(const char *folder, const char *name) {
    char line[64], *end = line;
    PERI_SCOPED(peri_close_stream) FILE *file = open_in(folder, name);
    const double limit = file && fgets(line, sizeof line, file) ? strtod(line, &end) : 0;
    if (!(limit > 0))
        return INFINITY;
    const double period = strtod(end, NULL);
    return period > 0 ? limit / period : limit;
}

/* Whether a list such as "cpu,cpuacct" has the item. */
static bool list_has(const char *list, const char *item) {
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(item) && peri_starts_with(list, item))
            return true;
    }
    return false;
}

/* In mountinfo, blanks and backslashes in a path are written in octal, as \040. */
static void unescape(char *path) {
    for (char *at = path; (at = strchr(at, '\\')) && strspn(at + 1, "01234567") >= 3; at++) {
        *at = (char)(64 * (at[1] - '0') + 8 * (at[2] - '0') + (at[3] - '0'));
        memmove(at + 1, at + 4, strlen(at + 4) + 1);
    }
}

/* The limit that one line of mountinfo shows for `group`. A container often mounts only a subtree
 * of the hierarchy, and the groups outside that cannot be read. */
static double mount_limit(const char *root, const char *line, const char *group,
                          const controller *which, bool v1) {
    char subtree[PATH_SIZE], point[PATH_SIZE], type[16], options[PATH_SIZE], folder[LINE_SIZE];
    const char *tail = strstr(line, " - ");
    if (!tail || sscanf(line, "%*s %*s %*s %4095s %4095s", subtree, point) != 2 ||
        sscanf(tail, " - %15s %*s %4095s", type, options) != 2 ||
        strcmp(type, v1 ? "cgroup" : "cgroup2") != 0 || (v1 && !list_has(options, which->name)))
        return INFINITY;
    unescape(subtree);
    unescape(point);
    const size_t length = strcmp(subtree, "/") == 0 ? 0 : strlen(subtree);
    if (strncmp(group, subtree, length) != 0 || (group[length] && group[length] != '/') ||
        peri_starts_with(group + length, "/..") ||
        snprintf(folder, sizeof folder, "%s%s%s", root, point, group + length) >= LINE_SIZE)
        return INFINITY;
    double limit = INFINITY;
    char *below = folder + strlen(root) + strlen(point);
    for (char *end = below + strlen(below); end; end = strrchr(below, '/')) {
        *end = '\0';
        const double quota = read_limit(folder, v1 ? which->v1_limit : which->v2_limit);
        const double period = v1 && which->v1_period ? read_limit(folder, which->v1_period) : 1;
        if (isfinite(period))
            limit = peri_min(limit, quota / period);
    }
    return limit;
}

/* Each line of /proc/self/cgroup is "ID:CONTROLLERS:GROUP", and that of version 2 lists no
 * controllers. A hybrid system has lines of both versions. */
static double tightest_limit(const char *root, const controller *which) {
    double limit = INFINITY;
    char line[LINE_SIZE], mount[LINE_SIZE];
    PERI_SCOPED(peri_close_stream) FILE *groups = open_in(root, "proc/self/cgroup");
    while (groups && fgets(line, sizeof line, groups)) {
        char *controllers = strchr(line, ':'),
             *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        group[strcspn(group, "\n")] = '\0';
        const bool v1 = *controllers;
        if (v1 && !list_has(controllers, which->name))
            continue;
        PERI_SCOPED(peri_close_stream) FILE *mounts = open_in(root, "proc/self/mountinfo");
        while (mounts && fgets(mount, sizeof mount, mounts))
            limit = peri_min(limit, mount_limit(root, mount, group, which, v1));
    }
    return limit;
}

double peri_cgroup_cpus(const char *root) {
    return tightest_limit(root,
                          &(controller){"cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us", "cpu.max"});
}

double peri_cgroup_memory(const char *root) {
    return tightest_limit(root,
                          &(controller){"memory", "memory.limit_in_bytes", NULL, "memory.max"});
}

static double process_limit(int resource) {
    struct rlimit limit;
    const bool limited = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return limited ? (double)limit.rlim_cur : INFINITY;
}

typedef struct recent {
    _Atomic double value, expiry;
} recent;

/* Reading a control group costs more than a small simulation, and its limits seldom change. */
static double at_most_each_second(recent *last, double (*read)(const char *root)) {
    const double now = peri_wall_seconds();
    if (now >= last->expiry) {
        last->value = read("");
        last->expiry = now + 1;
    }
    return last->value;
}

static double memory_limit(const char *root) {
    const long pages = sysconf(_SC_PHYS_PAGES), page_size = sysconf(_SC_PAGESIZE);
    const double bytes = pages > 0 && page_size > 0 ? (double)pages * (double)page_size : INFINITY;
    return peri_min(bytes, peri_cgroup_memory(root));
}

double peri_shared_memory(int processes) {
    static recent memory;
    return peri_min(at_most_each_second(&memory, memory_limit) / processes,
                    peri_min(process_limit(RLIMIT_AS), process_limit(RLIMIT_DATA)));
}

double peri_usable_memory(void) {
    return peri_shared_memory(1);
}

int peri_default_threads(void) {
    const int threads = omp_get_max_threads();
    if (getenv("OMP_NUM_THREADS"))
        return threads;
    static recent cpus;
    return (int)peri_min(threads, ceil(at_most_each_second(&cpus, peri_cgroup_cpus)));
}

peri_affinity peri_own_affinity(void) {
    static const char key[] = "Cpus_allowed_list:";
    peri_affinity own = {0};
    (void)gethostname(own.host, sizeof own.host - 1); /* without a name, all count as one host */
    char line[LINE_SIZE];
    PERI_SCOPED(peri_close_stream) FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (peri_starts_with(line, key))
            PERI_APPEND(own.cores, "%.*s", (int)sizeof own.cores - 1, line + sizeof key - 1);
    return own;
}

double peri_wall_seconds(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now); /* POSIX guarantees this clock */
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
