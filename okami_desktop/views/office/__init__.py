"""Office: every live agent, and the way to start, steer and answer ours."""
