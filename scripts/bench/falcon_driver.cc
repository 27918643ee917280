// Times falcON as its own integrator uses it: the tree is grown from the one of the step before.
#include "forces.h"

#include <ctime>

// `acceleration` and `position` have three values for each body. Returns the CPU time of a pass.
extern "C" double time_falcon(unsigned count, const double *mass, const double *position,
                              double theta, double *acceleration) {
    unsigned counts[falcON::bodytype::NUM] = {0};
    counts[falcON::bodytype::std] = count;
    falcON::bodies bodies(counts, falcON::fieldset(falcON::fieldset::gravity));
    falcON::body body = bodies.begin_all_bodies();
    for (size_t i = 0; i < count; i++, ++body) {
        body.mass() = mass[i];
        for (int k = 0; k < 3; k++)
            body.pos()[k] = position[3 * i + k];
        body.flag_as_active();
    }
    falcON::forces forces(&bodies, 0, theta, falcON::p0, false);
    double seconds = 0;
    for (int pass = 0; pass < 2; pass++) {
        const std::clock_t start = std::clock();
        forces.grow();
        forces.approximate_gravity(true);
        seconds = double(std::clock() - start) / CLOCKS_PER_SEC;
    }
    body = bodies.begin_all_bodies();
    for (size_t i = 0; i < count; i++, ++body)
        for (int k = 0; k < 3; k++)
            acceleration[3 * i + k] = body.acc()[k];
    return seconds;
}
