"""The evidence for the circuit: published findings in `studies`, and its own `targets`."""
