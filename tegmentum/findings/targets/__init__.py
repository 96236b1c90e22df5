"""What the circuit itself must do: a module per topic, and in it a `target` per experiment."""
