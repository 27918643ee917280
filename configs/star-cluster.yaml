# A star cluster holds its shape for ten crossing times.
#
# A Plummer sphere starts in equilibrium with the softening in use. Half of its mass lies within
# 1.3 pc, and a star crosses that in about 1 Myr. Encounters slowly feed a halo.
#
# For a globular cluster: --set scene.cluster.count=200000 --set scene.cluster.mass=1e5
# --set time.step=0.002 --set force.softening=0.02
units: {length: pc, mass: Msun, time: Myr}

scene:
  - {name: cluster, type: plummer, count: 2000, mass: 1000 Msun, scale: 1 pc}

force: {softening: 0.05 pc, precision: mixed}
time: {end: 10 Myr, step: 0.02 Myr}

output: {snapshot_every: 1 Myr, precision: single}

checks:
  energy: 1e-3
  virial: on
