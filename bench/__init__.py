"""Benchmarks of kymo beside its peers. `./dev bench` runs them."""
