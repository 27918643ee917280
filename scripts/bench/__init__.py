"""Benchmarks of Periapse beside its peers; `make bench` runs them."""
