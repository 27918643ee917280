/* The steps that build a scene, which builder.c calls, and what they offer the scene types. */
#pragma once

#include "scene/entry.h"

/* Names the unnamed entries, and refuses a name that is used twice. */
peri_status peri_build_names(const peri_build *build);

/* Adds the groups and labels of a planned entry to the catalog. */
peri_status peri_build_catalog(const peri_build *build, peri_entry *entry);

/* Looks up the names in its `around`. */
peri_status peri_build_hosts(const peri_build *build, peri_entry *entry);

/* Gives every particle its values of the settings' properties, but for those that files hold. */
void peri_build_properties(const peri_build *build);

/* Links the entries that share a centre. */
void peri_build_companions(const peri_build *build);

/* Sets the softening of `common`, which is the law for groups without a length of their own, as far
 * as the settings allow. Then gives the groups their lengths, and makes the settings' law of both.
 * It needs the entries' columns, and comes before any entry is filled. */
peri_status peri_build_softening(const peri_build *build, peri_law *common);

/* The part of that which is `auto`. It fills in the keys of the groups that get more than `common`.
 */
peri_status peri_softening_choose(const peri_build *build, peri_law *common);

/* Refuses a length for the groups without their own that would spoil the orbit of a body. */
peri_status peri_softening_spare_orbits(const peri_build *build, double length);

/* Fills every entry and moves it to its place, hosts first. */
peri_status peri_build_places(const peri_build *build);

/* For a scene that was placed about the origin: the `zero` about which to build it again, or 0. */
peri_state peri_build_choose_zero(const peri_build *build);

/* A random position has no digits to preserve. So where that is harmless, the members of regions
 * are rounded to positions that the first snapshot holds exactly. */
peri_status peri_build_round_regions(const peri_build *build);

/* Refuses particles whose orbits the rounding of their positions would spoil. */
peri_status peri_build_check_rounding(const peri_build *build);

/* Refuses times of entry that the run cannot keep. */
peri_status peri_build_check_schedule(const peri_build *build, const peri_entry *entry);

/* Lists the rows that enter after the start, heavy ones first. The rows must not move afterwards.
 * peri_build_due works until the schedule is sorted. */
peri_status peri_build_schedule(const peri_build *build, peri_role role);
double peri_build_due(const peri_build *build, peri_role role, size_t row);
void peri_build_sort_schedule(const peri_build *build);

/* Warns of members that enter so soon after each other that they overlap. */
void peri_build_warn_of_jams(const peri_build *build, peri_role role);

/* Numbers the particles and sorts the light ones, which leaves the entries' light slices stale. */
peri_status peri_build_ids(const peri_build *build);

/* Refuses particles that share a position where the force between them is singular. */
peri_status peri_build_check_coincidence(const peri_build *build);

peri_entry *peri_build_find(const peri_build *build, const char *name); /* or NULL */
peri_entry *peri_build_owner(const peri_build *build, int32_t group);

/* Its companions, or NULL if only a light entry links them, since light particles must not change
 * any bit of the heavy ones. */
peri_entry *peri_heavy_companions(const peri_entry *entry);

/* The companions that attract together with host k. Without hosts, they are those at the centre of
 * the fields that the entry circles. */
peri_entry *peri_build_beside_host(const peri_build *build, const peri_entry *entry, size_t k);

enum { PERI_OF_HOSTS = 1, PERI_OF_MEMBERS = 2, PERI_OF_COMPANIONS = 4 };

/* Sets the `extended` of the entry's host to the mass of these parts, or to NULL if they are single
 * bodies. Without the hosts, it is centred on the entry. */
peri_status peri_build_extend_host(const peri_build *build, peri_entry *entry, unsigned parts);

/* Fills `templates`, from mesh files or with rocks. */
peri_status peri_hull_templates_make(const peri_build *build, peri_entry *entry);

/* Like peri_entry_make_members, but without overlaps. A member that must be drawn again is asked
 * for under its index plus a multiple of the count. */
peri_status peri_entry_space_members(const peri_entry *entry, peri_member_maker *make,
                                     const void *context, peri_error *error);

/* Sets the entry's `host` from the heavy particles of its hosts, which must be placed. */
peri_status peri_build_measure_host(const peri_build *build, peri_entry *entry);

/* For `plan`, towards `force.softening: auto`: a part of a galaxy, its key `softening`, its scale
 * and least extent. Call it for each of the entry's groups in turn. */
peri_status peri_softening_add_part(peri_entry *entry, double *key, size_t count, double mass,
                                    double scale, double thickness, peri_error *error);

/* For `plan`, after peri_entry_plan_members. Both ignore members that are light, few, or have a
 * radius. */
void peri_softening_add_sphere(peri_entry *entry, double scale);
void peri_softening_add_region(peri_entry *entry, const double size[3]);

/* Warns if the key `softening` at `origin` is above the scale of its heavy sphere or disk. */
void peri_softening_review(const peri_entry *entry, const peri_origin *origin, double length,
                           double scale);

/* The members as solids. This checks a planned entry's keys, and adds its hulls to the catalog. */
peri_status peri_solids_plan(peri_entry *entry);

/* These take a member's index in its entry, heavy ones first. */
double peri_member_reach(const peri_entry *entry, size_t index); /* its bounding radius */
double peri_member_mass(const peri_entry *entry,
                        size_t index); /* its share by `masses` or volume */

/* Sums the shares, which peri_member_mass needs. */
void peri_solids_sum_shares(peri_entry *entry);

/* Gives the particles of peri_entry_plan_members their masses. The second also sets x and v. */
void peri_entry_share_mass(const peri_entry *entry);
void peri_entry_make_members(const peri_entry *entry, peri_member_maker *make, const void *context);

/* Overrides what `fill` has written with the entry's keys, in the entry's own frame. */
peri_status peri_solids_fill(const peri_entry *entry, peri_error *error);
