/* The rotation of a free body. */
#include "model/rigid.h"

void peri_rigid_tumble(peri_rigid *rigid, double time) {
    const peri_vec3 momentum = peri_rigid_momentum(rigid);
    peri_rigid half = *rigid;
    half.turn = peri_compose(peri_turn_by(peri_scale(time / 2, rigid->spin)), rigid->turn);
    const peri_vec3 mean = rigid->hull ? peri_rigid_spin_for(&half, momentum) : rigid->spin;
    rigid->turn =
        peri_unit_quaternion(peri_compose(peri_turn_by(peri_scale(time, mean)), rigid->turn));
    if (rigid->hull)
        rigid->spin = peri_rigid_spin_for(rigid, momentum);
}
