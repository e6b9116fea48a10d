"""The parts of `./dev bench kv`. bench/keyed.py runs them."""
