/* What the parts of a simulation call in each other. */
#pragma once

#include "sim/choose/integrator.h"
#include "sim/simulation.h"

/* Bytes for each heavy particle beyond its columns: force snapshots, the measurement, and copies
 * for hooks and for times between steps. */
enum { PERI_HEAVY_OVERHEAD = 260 };

/* The same where they are divided, for each of a rank's even share: with uneven domains, the cells
 * of other ranks and the buffers of migration. */
enum { PERI_DIVIDED_OVERHEAD = 320 };

/* Beside divided heavy particles, a light one has a copy of its motion, its measured force and its
 * place in the exchange. */
enum { PERI_DIVIDED_LIGHT_OVERHEAD = 112 };

/* state.c. These leave out the hulls, the rerun and the schedule of the checks. */
peri_status peri_simulation_save_own(peri_simulation *self, peri_archive *archive,
                                     peri_error *error);
peri_status peri_simulation_restore_own(peri_simulation *self, peri_config *config,
                                        const peri_environment *environment, peri_archive *archive,
                                        peri_error *error);

/* assembly.c. The first comes before the particles are restored, and the second after them. */
peri_status peri_simulation_create_law(peri_simulation *self, const peri_environment *environment,
                                       peri_error *error);
peri_status peri_simulation_reassemble(peri_simulation *self, const peri_environment *environment,
                                       peri_error *error);
peri_collider_setup peri_simulation_collider_setup(peri_simulation *self, const peri_log *log);

/* assembly.c. The parts of the second, with those that an edit needs between them. */
peri_term_setup peri_simulation_term_setup(peri_simulation *self,
                                           const peri_environment *environment, bool restored);
peri_status peri_simulation_create_machinery(peri_simulation *self,
                                             const peri_environment *environment,
                                             peri_error *error);

/* choose/methods.c. For a new scene. A resume or an edit needs only the parts that follow. */
peri_status peri_simulation_choose_methods(peri_simulation *self,
                                           const peri_environment *environment, peri_arena *arena,
                                           peri_error *error);
void peri_simulation_choose_force(peri_simulation *self, const peri_environment *environment);
peri_status peri_simulation_choose_steps(peri_simulation *self, const peri_choice *choice,
                                         const peri_log *log, peri_arena *arena, peri_error *error);

/* The largest, or 0 without particles. */
uint64_t peri_last_id(const peri_particles *particles);

/* advance.c. As peri_simulation_step, but it does not stop for checks. */
peri_status peri_simulation_advance(peri_simulation *self, int64_t steps, double until,
                                    bool *arrived, peri_error *error);

/* observe.c. Points the measurement at `time` by the integrator's dense output, and fails where a
 * value is not finite. The second does so at the clock's time, and computes the potentials too. */
peri_status peri_simulation_observe(peri_simulation *self, double time, peri_error *error);
peri_status peri_simulation_measure_now(peri_simulation *self, peri_error *error);

/* As peri_simulation_state_at, but no check sees the state. */
peri_status peri_simulation_preview(peri_simulation *self, double time, peri_simulation **shown,
                                    peri_error *error);
void peri_preview_free(peri_preview *self);

/* edits.c. Sorts the events, drops those of particles that had been removed by then, passes the
 * rest to the checks, makes the edits and enters them in the energy budget. `changes` are the
 * collider's where it has just seen a step, and otherwise NULL. */
peri_status peri_apply_events(peri_simulation *self, const peri_collision_changes *changes,
                              peri_error *error);

/* propagate.c. A peri_propagator, whose context is the set of kernels. */
peri_status peri_propagate_to_start(const void *kernels, const peri_propagation *request,
                                    peri_error *error);

/* emit/emit.c. Between the checks' context and the statistics, while no particle is held back. */
peri_status peri_emit_create(peri_simulation *sim, peri_error *error);

/* The integrator's advance and finish. They never go beyond a step in which a particle is due. */
peri_status peri_emit_advance(peri_simulation *sim, int64_t steps, double until, bool *arrived,
                              peri_error *error);
peri_status peri_emit_finish(peri_simulation *sim, double time, peri_error *error);

/* After a step: launch comes before the edits, and admit after them. `counts` is by role. */
peri_status peri_emit_launch(peri_simulation *sim, size_t counts[2], peri_error *error);
peri_status peri_emit_admit(peri_simulation *sim, const size_t counts[2], peri_error *error);

/* Updates the time of the next heavy insertion, on which an adaptive step must end. */
void peri_emit_catch_up(peri_simulation *sim);

/* memory_use.c. As peri_simulation_bytes, if this rank held all heavy particles. */
double peri_simulation_replicated_bytes(const peri_simulation *self);

/* ranks/partition.c. The ranks that build the scene together, or NULL where the spec rules out a
 * partition of the light particles. */
peri_comm *peri_partition_comm(const peri_simulation *self);

/* Once the methods are chosen: gives every rank all light particles if they depend on each other.
 */
peri_status peri_partition_decide(peri_simulation *self, const peri_log *log, peri_error *error);

/* A load from a checkpoint partitions its light particles anew. */
peri_status peri_partition_state(peri_simulation *self, const peri_log *log, peri_archive *archive,
                                 peri_error *error);

/* ranks/division.c. Why the spec keeps `heavy` particles from being divided among ranks, or NULL.
 * Until the integrator and the force method are chosen, it takes `auto` for leapfrog and fmm. */
const char *peri_division_obstacle(const peri_simulation *self, size_t heavy);

/* Gives every rank all heavy particles if an obstacle has appeared since they were divided, and
 * logs which way is in use. The second divides whole ones first, if nothing prevents it. */
peri_status peri_division_review(peri_simulation *self, const peri_environment *environment,
                                 peri_error *error);
peri_status peri_division_decide(peri_simulation *self, const peri_environment *environment,
                                 peri_error *error);

/* ranks/migration.c. Between steps: moves heavy particles to the ranks whose domains they have
 * entered, once that pays. With `now` it finds the domains first, and moves them in any case. */
peri_status peri_migrate(peri_simulation *self, bool now, peri_error *error);

/* ranks/remote_events.c. Gives every rank the events of all, and lists the remote particles that
 * they name. `named` starts as {0}, and gets copies of the heavy ones if they are divided. */
peri_status peri_remote_events_gather(peri_simulation *self, peri_columns *named,
                                      peri_error *error);

/* Removes the divided heavy particles with these ascending indices, which it overwrites. Once too
 * few are left, every rank gets them all. */
peri_status peri_remove_divided(peri_particles *particles, size_t *indices, size_t count,
                                peri_error *error);

/* Once the events are applied: subtracts the removed ones from the counts, and empties the list. */
void peri_remote_events_clear(peri_particles *particles);

/* rerun.c. Makes `sim->rerun` if a check needs one: from the scene, or else from `archive`. */
peri_status peri_rerun_create(peri_simulation *sim, const peri_environment *environment,
                              peri_archive *archive, peri_error *error);

/* The rest do nothing for a NULL rerun. */
void peri_rerun_free(peri_rerun *self);
peri_status peri_rerun_save(peri_rerun *self, peri_archive *archive, peri_error *error);
peri_status peri_rerun_begin(peri_rerun *self, peri_error *error);

/* Takes the whole steps up to `time`. A rerun that cannot go on warns, and stays behind. Unless
 * `measurement` is NULL, it receives the state at `time`, or NULL after such a failure. */
peri_status peri_rerun_follow(peri_rerun *self, double time, const peri_measurement **measurement,
                              peri_error *error);
