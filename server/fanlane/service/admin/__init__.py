"""Verbs on the machine and the stored state: doctor, trust, statistics and garbage collection."""
