# The energy error of each integrator against its step, on one eccentric orbit; a sweep.
#
# Run it with `periapse sweep`, and plot energy.value against time.step from results.csv on log
# axes. The slope of each line is the order of its method: 1, 1, 2, 4, 6 and 4, down to the
# rounding error near 1e-14.
scene:
  - {name: star, type: body, mass: 0.999}
  - {name: planet, type: body, mass: 0.001, orbit: {around: star, a: 1, e: 0.3}}
recenter: true

time: {end: 6.283185307179586, step: 0.01}  # one period

checks:
  every: 1  # the error peaks briefly, at periapsis
  energy: 1e-3  # a case that fails this is a result like any other

sweep:
  integrator:
    - euler
    - symplectic-euler
    - leapfrog
    - {method: leapfrog, order: 4}
    - {method: leapfrog, order: 6}
    - rk4
  time.step: {from: 0.032, to: 0.001, count: 6, scale: log}
