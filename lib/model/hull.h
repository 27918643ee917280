/* The shape of a convex body of uniform density. It stands in its mesh's own axes, about its centre
 * of mass, and has the volume of a sphere of radius 1. A body's radius scales it. */
#pragma once

#include "base/quaternion.h"

#include <stddef.h>
#include <stdint.h>

typedef struct peri_hull {
    size_t vertex_count, triangle_count;
    const peri_vec3 *vertices;
    const uint32_t (*triangles)[3]; /* counter-clockwise from outside */

    /* All that follows from those. */
    double reach;              /* the distance of the farthest vertex */
    peri_vec3 moments;         /* principal, for a mass and a radius of 1 */
    peri_quaternion principal; /* takes the principal axes to the mesh's */
} peri_hull;
