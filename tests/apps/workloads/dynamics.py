"""OpenMM moves 64 atoms of argon for ten steps."""

import itertools

import openmm

system = openmm.System()
force = openmm.NonbondedForce()
positions = [openmm.Vec3(*corner) * 0.4 for corner in itertools.product(range(4), repeat=3)]
for _ in positions:
    system.addParticle(39.9)
    force.addParticle(0, 0.34, 0.99)
system.addForce(force)
integrator = openmm.VerletIntegrator(0.002)
context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
context.setPositions(positions)
integrator.step(10)
state = context.getState(getEnergy=True, getPositions=True)
print(state.getPotentialEnergy(), state.getPositions()[0])
