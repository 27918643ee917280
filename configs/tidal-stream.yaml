# A star cluster sheds a tidal stream in a fixed model of the Milky Way.
#
# At each pass near the centre the tide strips stars. Those that leave inward run ahead of the
# cluster, and those that leave outward fall behind. The three fields give 230 km/s at 8 kpc.
#
# For a smooth stream: --set scene.cluster.count=100000 --set 'force.softening=1 pc'
# --set time.step=0.1
units: galactic

scene:
  - name: cluster
    type: plummer
    count: 1000
    mass: 2e4 Msun
    scale: 12 pc
    cutoff: 60 pc
    position: [12 kpc, 0, 10 kpc]
    velocity: [0, 130 km/s, 0]

fields:
  - {type: hernquist, mass: 5e9 Msun, scale: 0.7 kpc}                          # bulge
  - {type: miyamoto-nagai, mass: 6.8e10 Msun, scale: 3 kpc, height: 0.28 kpc}  # disk
  - {type: nfw, mass: 5.4e11 Msun, scale: 16 kpc}                              # halo

force: {softening: 4 pc, precision: mixed}
time: {end: 1500 Myr, step: 0.5 Myr}

output: {snapshot_every: 100 Myr}

checks:
  energy: 1e-3  # of the orbit in the Galaxy, which dwarfs the cluster's own
