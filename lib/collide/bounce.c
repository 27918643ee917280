#include "collide/response.h"

typedef struct impact {
    peri_mover *a, *b;
    double part;
    peri_vec3 arms[2];
} impact;

static peri_vec3 slip(const impact *at) {
    const peri_vec3 own = peri_mover_velocity(at->a, at->part, at->arms[0]);
    return at->b ? peri_sub(own, peri_mover_velocity(at->b, at->part, at->arms[1])) : own;
}

/* The change of the slip along a unit vector, for a unit impulse along it. */
static double yield(const impact *at, peri_vec3 along) {
    const double own = peri_dot(along, peri_mover_yield(at->a, along, at->arms[0]));
    return at->b ? own + peri_dot(along, peri_mover_yield(at->b, along, at->arms[1])) : own;
}

static void push(const impact *at, peri_vec3 impulse) {
    peri_mover_push(at->a, at->part, impulse, at->arms[0]);
    if (at->b)
        peri_mover_push(at->b, at->part, peri_scale(-1, impulse), at->arms[1]);
}

static double energy(const impact *at) {
    return peri_mover_energy(at->a, at->part) + (at->b ? peri_mover_energy(at->b, at->part) : 0);
}

/* Friction follows the normal impulse and at most stops the slip. Solved together, the two could
 * add energy to a body that is hit off its centre; in turn, neither can. */
static peri_toll respond(const peri_couple *couple, const peri_contact *contact, bool equals) {
    (void)equals;
    const peri_vec3 normal = contact->gap.normal;
    const impact at = {
        couple->a,
        couple->b,
        contact->part,
        {contact->gap.arm, peri_couple_other_arm(couple, contact->part, &contact->gap)}};
    peri_mover_turn(at.a, at.part);
    if (at.b)
        peri_mover_turn(at.b, at.part);
    const double before = energy(&at), closing = peri_max(0, -peri_dot(slip(&at), normal));
    const double blow = (1 + peri_couple_restitution(couple)) * closing / yield(&at, normal);
    push(&at, peri_scale(blow, normal));

    const peri_vec3 after = slip(&at);
    const peri_vec3 sliding = peri_add_scaled(after, -peri_dot(after, normal), normal);
    const double speed = peri_norm(sliding), most = peri_couple_friction(couple) * blow;
    if (most > 0 && speed > 0) {
        const peri_vec3 against = peri_scale(-1 / speed, sliding);
        push(&at, peri_scale(peri_min(most, speed / yield(&at, against)), against));
    }
    return (peri_toll){energy(&at) - before, 0};
}

const peri_response peri_response_bounce = {
    .info = {.name = "bounce",
             .doc = "Impulses with restitution and Coulomb friction, which spin the bodies. Slow "
                    "contacts come to rest, and overlaps are parted without a kick."},
    .feels_light = true,
    .respond = respond,
};
