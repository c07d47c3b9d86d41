"""Pure: what a snapshot holds, how each guest takes part, and what a restore makes of it."""
