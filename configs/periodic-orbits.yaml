# A choice of periodic orbits of three equal masses, each for two periods; also a sweep.
#
# Pick one with --set scene.triple.solution=moth-i, or run all three with `periapse sweep`. The
# orbits are those of Moore (1993) and of Suvakov and Dmitrasinovic (2013), with Li and Liao's digits.
scene:
  - {name: triple, type: periodic-triple, solution: butterfly-i, period: 10}

integrator: gauss-radau
time: {end: 20}

output:
  diagnostics_every: 0.005
  track: triple  # the three paths, under /tracks in diagnostics.hdf5

checks:
  energy: 1e-11
  momentum: 1e-10
  periodic: {period: 10, limit: 1e-6}  # back at the start after each period

sweep:
  scene.triple.solution: [figure-eight, butterfly-i, moth-i]
