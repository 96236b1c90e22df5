"""Textbook learning to set beside the circuit: agents that play its tasks, and exact values."""

from tegmentum.analysis.references.agents import GAMMA, TD, ActorCritic, Agent, QLearning, SerialCompound
from tegmentum.analysis.references.exact import optimal_values, policy_value, true_q
from tegmentum.analysis.references.observer import Observed, observe
from tegmentum.analysis.references.playing import Played, play

__all__ = [
    "GAMMA",
    "TD",
    "ActorCritic",
    "Agent",
    "Observed",
    "Played",
    "QLearning",
    "SerialCompound",
    "observe",
    "optimal_values",
    "play",
    "policy_value",
    "true_q",
]
