/* The shape of a convex body of uniform density. It stands in its mesh's own axes, about its centre
 * of mass, and has the volume of a sphere of radius 1. A body's radius scales it. */
#pragma once

#include "base/memory.h"
#include "base/quaternion.h"

#include <stddef.h>
#include <stdint.h>

typedef struct peri_hull {
    size_t vertex_count, triangle_count;
    const peri_vec3 *vertices;
    const uint32_t (*triangles)[3]; /* counter-clockwise from outside */

    /* All that follows from those. */
    double reach;              /* the distance of the farthest vertex */
    peri_vec3 moments;         /* principal, for a mass and a radius of 1; rising */
    peri_quaternion principal; /* takes the principal axes to the mesh's */
} peri_hull;

/* A point p of the hull lies at centre + radius p in the mesh's own units. */
typedef struct peri_hull_fit {
    peri_vec3 centre;
    double radius;
} peri_hull_fit;

/* Both keep the hull's arrays in `arena`. With PERI_BAD_INPUT the message is a cause alone, such as
 * "its vertices lie in one plane, ...", to which the caller adds the place. */
PERI_MUST_USE peri_status peri_hull_around(const peri_vec3 *points, size_t count, peri_arena *arena,
                                           peri_hull *hull, peri_hull_fit *fit, peri_error *error);

/* Checks the first four members, which must outlive the hull, and fills in the others. The same
 * vertices and triangles give the same bits. */
PERI_MUST_USE peri_status peri_hull_derive(peri_hull *hull, peri_arena *arena, peri_error *error);
