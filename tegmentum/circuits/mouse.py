"""How the mouse differs from the default circuit. Every mouse study uses all of it, unchanged."""

MOUSE: dict[str, float] = {
    "amygdala:snc.delay": 25,  # the burst peaks 70 ms after the water (Eshel et al. 2016)
    "cortex:patch.eligibility": 220,  # the dopamine peak moves back step by step (Amo et al. 2022)
    "association:patch.eligibility": 220,
}
