# Inelastic collisions flatten a thick swarm of 1,000 moonlets into a ring.
#
# Plot z against the distance from Saturn: each bounce takes energy and keeps angular momentum, so
# the orbits grow round and sink into one plane. The moonlets are far larger than a real ring's
# pieces, so that so few meet often.
units: {length: km, mass: kg, time: h}
seed: 3  # one with which no two start in each other

scene:
  - {name: saturn, type: body, mass: 5.683e26, radius: 60268}
  - name: ring
    type: belt
    role: light  # they feel Saturn and each other's touch, and pull nothing
    count: 1000
    radius: 400
    orbit:
      around: saturn
      a: {from: 100000, to: 130000}
      e: {from: 0, to: 0.15}
      inclination: {from: 0, to: 10}

collisions: {response: bounce, restitution: 0.3, among_light: true}

time: {end: 80 day, step: 6 min}

output:
  snapshot_every: 4 day

checks:
  energy: off  # it is that of the heavy bodies, and Saturn is alone
  escape: 1e6
