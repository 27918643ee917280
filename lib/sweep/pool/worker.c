/* Each item runs as a coroutine, which pauses when it submits a request for steps. The worker takes
 * further items until alike requests fill a kernel's lanes. An item that submits nothing runs to
 * its end at once, so large ones are never held together. */
#define _GNU_SOURCE /* NOLINT: the C library's name, for CPU affinity */
#include "sweep/pool/worker.h"

#include "base/coroutine.h"
#include "base/machine.h"
#include "base/vec3.h"

#include <omp.h>
#include <sched.h>
#include <sys/resource.h>

enum { MOST_HELD = 2 * PERI_MOST_LANES, FILES_OF_ITEM = 4 };

typedef struct held_item {
    peri_lanes lanes;
    struct worker *worker;
    peri_coroutine *coroutine; /* kept for the next item */
    peri_pool_item shown;
    bool busy;
    peri_lane_request *request;
    bool begun;       /* the request, by a kernel */
    double paused_at; /* less its part of the kernel's time since then */
} held_item;

/* Items that wait with alike requests, in the order in which they came. */
typedef struct queue {
    const peri_lane_kernel *kernel;
    uint64_t shape;
    size_t count;
    held_item *items[MOST_HELD];
} queue;

typedef struct worker {
    const peri_pool_task *task;
    const peri_pool_link *link;
    size_t held, most_held, queue_count;
    bool sated; /* it gets no further item before one has ended */
    size_t ended;
    double began, now;
    held_item items[MOST_HELD];
    queue queues[MOST_HELD];
} worker;

/* On an item's side. */

static bool submit(peri_lanes *lanes, peri_lane_request *request) {
    held_item *item = (held_item *)lanes;
    worker *self = item->worker;
    if (self->held == 1 && self->sated)
        return false;
    queue *own = self->queues, *end = own + self->queue_count;
    while (own < end && (own->kernel != request->kernel || own->shape != request->shape))
        own++;
    if (own == end) {
        own->kernel = request->kernel;
        own->shape = request->shape;
        own->count = 0;
        self->queue_count++;
    }
    own->items[own->count++] = item;
    item->request = request;
    item->begun = false;
    peri_coroutine_pause(item->coroutine);
    return request->done;
}

static void pass_on(void *context, peri_log_level level, const char *message) {
    const held_item *item = context;
    const peri_pool_link *link = item->worker->link;
    if (level == PERI_WARNING)
        link->warn(link->context, item->shown.number, message);
}

static void work_on(held_item *item) {
    worker *self = item->worker;
    PERI_SCOPED(peri_text_free) peri_text answer = {0};
    const bool go_on = self->task->work(self->task->context, &item->shown, &answer);
    self->link->answer(self->link->context, item->shown.number, &answer, go_on);
    item->busy = self->sated = false;
    self->held--;
    self->ended++;
}

static void keep_working(void *context) {
    for (held_item *item = context;; peri_coroutine_pause(item->coroutine))
        work_on(item);
}

/* On the worker's side. */

static void run(worker *self, held_item *item) {
    item->shown.sharing.waited += self->now - item->paused_at;
    item->shown.sharing.runs = self->held;
    *self->link->running = item->shown.number;
    if (item->shown.lanes)
        peri_coroutine_resume(item->coroutine);
    else
        work_on(item);
    *self->link->running = PERI_NO_ITEM;
    item->paused_at = self->now = peri_wall_seconds();
}

/* Items end later in lanes than they would one by one. Where the deadline would undo them, the
 * first runs alone, and then only so many are held as there is time for. */
static bool has_room(const worker *self) {
    const peri_pool_task *task = self->task;
    if (self->held >= self->most_held)
        return false;
    const double left = task->deadline - self->now, spent = self->now - self->began;
    return task->deadline == 0 ||
           (task->keeps_progress ? left > 0
                                 : left * (double)self->ended > spent * (double)(self->held + 1));
}

/* Holding items keeps them from other workers, which only pays if each queue can grow enough. */
static size_t share_needed(const worker *self) {
    size_t share = 0;
    for (const queue *one = self->queues; one < self->queues + self->queue_count; one++)
        share += one->count < one->kernel->fewest ? one->kernel->fewest : one->count;
    return self->held == 0 || share > self->held ? share : self->held + 1;
}

static bool begin_item(worker *self) {
    if (self->held && !has_room(self))
        return false;
    held_item *item = self->items;
    while (item->busy)
        item++;
    if (!item->coroutine && self->most_held > 1)
        item->coroutine = peri_coroutine_create(keep_working, item);
    if (!item->coroutine && self->held)
        return false;
    bool alone = false;
    const size_t number = self->link->take(self->link->context, share_needed(self), &alone);
    if (number == PERI_NO_ITEM)
        return false;
    *item = (held_item){.lanes = {submit},
                        .worker = self,
                        .coroutine = item->coroutine,
                        .shown = {.number = number,
                                  .log = {pass_on, item},
                                  .lanes = item->coroutine && !alone ? &item->lanes : NULL},
                        .busy = true,
                        .paused_at = self->now};
    self->held++;
    run(self, item);
    return true;
}

/* Takes out those items whose requests are done, and `declined`, and lets them run on. */
static void release(worker *self, queue *from, const held_item *declined) {
    held_item *leaving[MOST_HELD];
    size_t left = 0, staying = 0;
    for (size_t i = 0; i < from->count; i++) {
        held_item *item = from->items[i];
        if (item->request->done || item == declined)
            leaving[left++] = item;
        else
            from->items[staying++] = item;
    }
    from->count = staying;
    if (staying == 0 && from != &self->queues[--self->queue_count])
        *from = self->queues[self->queue_count];
    for (size_t i = 0; i < left; i++)
        run(self, leaving[i]);
}

static void step(worker *self, queue *alike, size_t count) {
    peri_lane_request *requests[PERI_MOST_LANES] = {0};
    for (size_t i = 0; i < count; i++)
        requests[i] = alike->items[i]->request;
    alike->kernel->step(requests, count);
    const double now = peri_wall_seconds(), part = (now - self->now) / (double)count;
    self->now = now;
    for (size_t i = 0; i < count; i++) {
        held_item *item = alike->items[i];
        item->begun = true;
        item->paused_at += part;
        item->shown.in_lanes = true;
    }
    release(self, alike, NULL);
}

/* Too few requests are alike. Those that a kernel has begun stand first in their queues, and it
 * finishes them. Then the oldest item goes on alone. */
static void go_on_singly(worker *self) {
    queue *chosen = self->queues;
    const held_item *oldest = chosen->items[0];
    for (queue *one = self->queues; one < self->queues + self->queue_count; one++) {
        size_t begun = 0;
        for (size_t i = 0; i < one->count; i++) {
            begun += one->items[i]->begun;
            if (one->items[i]->shown.number < oldest->shown.number) {
                oldest = one->items[i];
                chosen = one;
            }
        }
        if (begun) {
            step(self, one, begun);
            return;
        }
    }
    release(self, chosen, oldest);
}

/* Of those that are long enough to gain; or NULL. */
static queue *fullest_queue(worker *self) {
    queue *best = NULL;
    for (queue *one = self->queues; one < self->queues + self->queue_count; one++)
        if (one->count >= one->kernel->fewest &&
            (!best || one->count * best->kernel->width > best->count * one->kernel->width))
            best = one;
    return best;
}

/* The held items may take a quarter of what the process is allowed. */
static double allowed(unsigned resource, double each) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (double)limit.rlim_cur / 4 / each : MOST_HELD;
}

#ifdef __linux__
/* OMP_PROC_BIND has tied the parent to one core, which all workers would inherit. */
static void unbind(void) {
    cpu_set_t all;
    CPU_ZERO(&all);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cpus[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            return;
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++)
            CPU_SET((size_t)cpus[i], &all);
    }
    (void)sched_setaffinity(0, sizeof all, &all);
}
#else
static void unbind(void) {}
#endif

void peri_pool_take_threads(const peri_pool_task *task, int number) {
    const int jobs = task->jobs, threads = task->threads;
    int share = threads / jobs + (number < threads % jobs);
    if (jobs > 1 && omp_get_proc_bind() != omp_proc_bind_false) {
        /* Inside a region, because OpenMP ties a new thread as it enters its first. */
#pragma omp parallel num_threads(1)
        unbind();
        share = 1; /* every team would be tied to the same cores */
    }
    omp_set_num_threads(share > 1 ? share : 1);
}

void peri_pool_work(const peri_pool_task *task, const peri_pool_link *link) {
    if (!task->in_threads)  /* where the process is not ours */
        peri_settle_heap(); /* or it would shrink after each small item */
    const double most = peri_min(peri_min(MOST_HELD, allowed(RLIMIT_NOFILE, FILES_OF_ITEM)),
                                 peri_min(allowed(RLIMIT_AS, PERI_COROUTINE_BYTES),
                                          allowed(RLIMIT_DATA, PERI_COROUTINE_BYTES)));
    worker self = {.task = task, .link = link, .most_held = task->in_lanes ? (size_t)most : 1};
    self.began = self.now = peri_wall_seconds();
    while (self.held || !self.sated) {
        queue *best = fullest_queue(&self);
        if (best && best->count >= best->kernel->width)
            step(&self, best, best->kernel->width);
        else if (!self.sated)
            self.sated = !begin_item(&self);
        else if (best)
            step(&self, best, best->count);
        else
            go_on_singly(&self);
    }
    for (size_t i = 0; i < MOST_HELD; i++)
        peri_coroutine_destroy(self.items[i].coroutine);
}
