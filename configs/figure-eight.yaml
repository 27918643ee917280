# Three equal masses chase each other along a figure eight, for ten periods.
#
# The initial velocities and the period are Li and Liao's. `scene: figure-eight` alone runs one period.
scene:
  - {name: eight, type: figure-eight}

integrator: {method: leapfrog, order: 6}
time: {end: 63.259139829, step: 0.005}

output:
  snapshot_every: 0.63259139829  # a tenth of a period
  diagnostics_every: 0.05
  track: eight  # the three paths, under /tracks in diagnostics.hdf5

checks:
  energy: 1e-10
  momentum: on
  angular_momentum: on
  periodic: {period: 6.3259139829, limit: 1e-7}  # back at the start after each period
